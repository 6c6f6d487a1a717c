#include "rules/fixes.h"

static bool is_ever_updated(const Trace *trace) {
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (call->how == HOW_UPDATE) return true;
  }
  return false;
}

// The scaler's name, if it is there whenever the event happens.
static const char *scaler_at(Trace *trace, const Event *call, const Event *event) {
  return guard_implies(trace->guards, event->guard, call->guard) ? name_of_thing(trace, event->statement, call->subject)
                                                                 : NULL;
}

void fix_plain_step(Repair repair, const Event *scale, const Event *step) {
  const char *scaler = name_of_thing(repair.trace, step->statement, scale->subject);
  Place optimizer = method_receiver(step->place, ".step");
  if (!scaler || !optimizer.source || text_call(step->place).count) return;
  Draft draft = draft_new(repair.out, true, "step through the scaler");
  draft_replace(&draft, step->place,
                arena_format(draft.arena, "%s.step(%s)", scaler, place_text(draft.arena, optimizer)));
  if (!is_ever_updated(repair.trace))
    draft_after(&draft, step->statement->place, arena_format(draft.arena, "%s.update()", scaler));
  draft_offer(&draft, repair.finding);
}

void fix_plain_backward(Repair repair, const Event *call, const Event *backward) {
  const char *scaler = guard_period(repair.trace, call->guard)
                           ? name_of_thing(repair.trace, backward->statement, call->subject)
                           : scaler_at(repair.trace, call, backward);
  Place loss = method_receiver(backward->place, ".backward");
  if (!scaler || !loss.source) return;
  Draft draft = draft_new(repair.out, true, "scale the loss");
  draft_replace(&draft, loss, arena_format(draft.arena, "%s.scale(%s)", scaler, place_text(draft.arena, loss)));
  draft_offer(&draft, repair.finding);
}

void fix_missing_update(Repair repair, const Event *step) {
  const char *scaler = name_of_thing(repair.trace, step->statement, step->subject);
  // With several optimizers, the update has to follow the last of their steps.
  EACH_EVENT(other, repair.trace, EVENT_LOSS_SCALE) {
    if (other->other && other->other != step->other) return;
  }
  if (!scaler) return;
  Draft draft = draft_new(repair.out, true, "update the scaler after the step");
  draft_after(&draft, step->statement->place, arena_format(draft.arena, "%s.update()", scaler));
  draft_offer(&draft, repair.finding);
}
