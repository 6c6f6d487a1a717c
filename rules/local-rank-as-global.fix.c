#include "rules/fixes.h"

void fix_sampler_rank(Repair repair, const Event *identify) {
  CallText call = text_call(identify->place);
  if (!call.found || !place_ends_with(call.callee, "DistributedSampler") ||
      !is_always_distributed(repair.trace, identify))
    return;
  for (RankWay way = 0; way < RANK_WAY_COUNT; way++) {
    Draft draft = draft_new(repair.out, true, (Intent){.alters = KIND(EVENT_IDENTIFY)}, "shard by the global rank");
    draft_replace(&draft, call_argument(&call, 2, "rank"), name_rank(&draft, repair.trace, identify, way));
    draft_offer(&draft, repair.finding);
  }
}
