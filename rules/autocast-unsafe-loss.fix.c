#include "rules/fixes.h"

// Only where the sigmoid stands in the call, since nothing else needs its result there.
void fix_logits(Repair repair, const Event *hazard) {
  CallText loss = text_call(hazard->place);
  if (!loss.found || !place_ends_with(loss.callee, ".binary_cross_entropy")) return;
  Place input = call_argument(&loss, 0, "input");
  CallText sigmoid = input.source ? text_call(input) : (CallText){0};
  if (!sigmoid.found || sigmoid.count > 1 || !place_ends_with(sigmoid.callee, ".sigmoid") || !text_is_factor(input))
    return;
  Draft draft = draft_new(repair.out, true, (Intent){.alters = KIND(EVENT_HAZARD)}, "use the form that takes logits");
  draft_replace(&draft, place_end(loss.callee), "_with_logits");
  Place logits = sigmoid.count ? argument_value(sigmoid.arguments[0]) : method_receiver(input, ".sigmoid");
  draft.spoilt |= logits.source->text[logits.span.start] == '*';
  draft_cut(&draft, input, logits.span);
  draft_offer(&draft, repair.finding);
}
