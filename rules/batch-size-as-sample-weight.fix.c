#include "rules/fixes.h"

void fix_sample_weight(Repair repair, const Event *weigh) {
  CallText call = text_call(weigh->place);
  if (call.count != 2) return;
  Intent intent = {.alters = KIND(EVENT_WEIGH), .serves = KIND(EVENT_WEIGH), .rescales = true};
  Draft draft = draft_new(repair.out, true, intent, "pass the size as `global_batch_size`");
  Place size = call_argument(&call, 1, "sample_weight");
  Place keyword = {size.source, {call.arguments[1].span.start, size.span.start}};
  draft_replace(&draft, keyword, "global_batch_size=");
  draft_offer(&draft, repair.finding);
}
