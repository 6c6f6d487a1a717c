#include "rules/fixes.h"

static const Intent SCALING = {.adds = KIND(EVENT_LOSS_SCALE), .alters = KIND(EVENT_LOSS_SCALE)};

static bool is_ever_updated(const Trace *trace) {
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (call->how == HOW_UPDATE) return true;
  }
  return false;
}

// All the optimizers of the pass step through the scaler, and one update follows the last.
void fix_plain_step(Repair repair, const Event *scale, const Event *step) {
  Trace *trace = repair.trace;
  Draft draft = draft_new(repair.out, true, SCALING, "step through the scaler");
  const Event *last = NULL;
  const char *scaler = NULL;
  EACH_EVENT(other, trace, EVENT_STEP) {
    Place optimizer = method_receiver(other->place, ".step");
    if (!other->statement || !step->statement || other->statement->outer != step->statement->outer ||
        other->guard != step->guard || (other != step && text_call(other->place).count))
      continue;
    scaler = name_of_thing(trace, other->statement, scale->subject);
    if (!scaler || !optimizer.source || text_call(other->place).count) return;
    draft_replace(&draft, other->place,
                  arena_format(draft.arena, "%s.step(%s)", scaler, place_text(draft.arena, optimizer)));
    last = other;
  }
  if (last && !is_ever_updated(trace))
    draft_after(&draft, last->statement->place, arena_format(draft.arena, "%s.update()", scaler));
  draft_offer(&draft, repair.finding);
}

void fix_plain_backward(Repair repair, const Event *call, const Event *backward) {
  const char *scaler = name_of_thing(repair.trace, backward->statement, call->subject);
  Place loss = method_receiver(backward->place, ".backward");
  if (!scaler || !loss.source) return;
  Draft draft = draft_new(repair.out, true, SCALING, "scale the loss");
  const char *text = place_text(draft.arena, loss);
  Place inside = {loss.source, {loss.span.start + 1, loss.span.end - 1}};
  bool has_brackets = *text == '(' && text_call(loss).count == 1 && place_same(text_call(loss).arguments[0], inside);
  draft_replace(&draft, loss, arena_format(draft.arena, has_brackets ? "%s.scale%s" : "%s.scale(%s)", scaler, text));
  draft_offer(&draft, repair.finding);
}

void fix_missing_update(Repair repair, const Event *step) {
  // With several optimizers, the update has to follow the last of their steps.
  const Event *last = step;
  EACH_EVENT(other, repair.trace, EVENT_LOSS_SCALE) {
    if (other->how == HOW_STEP && other->index > last->index && other->pass == step->pass &&
        other->subject == step->subject && guard_meets(repair.trace->guards, other->guard, step->guard))
      last = other;
  }
  const Statement *stepping = statement_beside(last->statement, step->statement);
  const char *scaler = name_of_thing(repair.trace, stepping, step->subject);
  if (!scaler) return;
  Draft draft = draft_new(repair.out, true, SCALING, "update the scaler after the step");
  draft_after(&draft, stepping->place, arena_format(draft.arena, "%s.update()", scaler));
  draft_offer(&draft, repair.finding);
}
