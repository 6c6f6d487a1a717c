#include "rules/fixes.h"

void fix_sample_weight(Repair repair, const Event *weigh) {
  CallText call = text_call(weigh->place);
  if (call.count != 2) return;
  Draft draft = draft_new(repair.out, true, "pass the size as `global_batch_size`");
  Place size = call_argument(&call, 1, "sample_weight");
  Place keyword = {size.source, {call.arguments[1].span.start, size.span.start}};
  draft_replace(&draft, keyword, "global_batch_size=");
  draft_offer(&draft, repair.finding);
}
