#include "rules/fixes.h"

void fix_sampler_rank(Repair repair, const Event *identify) {
  CallText call = text_call(identify->place);
  if (!call.found || !place_ends_with(call.callee, "DistributedSampler") ||
      !is_always_distributed(repair.trace, identify))
    return;
  Draft draft = draft_new(repair.out, true, "shard by the global rank");
  const char *dist = draft_import(&draft, identify->place, "torch.distributed", "dist");
  draft_replace(&draft, call_argument(&call, 2, "rank"), arena_format(draft.arena, "%s.get_rank()", dist));
  draft_offer(&draft, repair.finding);
}
