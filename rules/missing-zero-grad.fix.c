#include "rules/fixes.h"

static const Intent CLEARING = {.adds = KIND(EVENT_CLEAR), .alters = KIND(EVENT_CLEAR)};

static void add_clearing(Draft *draft, Trace *trace, void (*put)(Draft *, Place, const char *),
                         const Statement *statement, const Thing *optimizer) {
  const char *name = name_of_thing(trace, statement, optimizer);
  draft->spoilt |= !name;
  if (name) put(draft, statement->place, arena_format(draft->arena, "%s.zero_grad()", name));
}

// Before the step's first backward pass the call also drops what other losses, and skipped batches, left behind.
static void clear_before_backward(Repair repair, const Event *step, const Event *backward) {
  // An engine that is handed the loss may accumulate by itself.
  if (guard_period(repair.trace, step->guard) || !pass_within(backward->pass, step->pass) ||
      text_call(backward->place).count)
    return;
  Draft draft = draft_new(repair.out, true, CLEARING, "call `zero_grad()`");
  add_clearing(&draft, repair.trace, draft_before, statement_beside(backward->statement, step->statement),
               step->subject);
  draft_offer(&draft, repair.finding);
}

// One optimizer may step in several branches, as with and without a loss scaler.
static void clear_after_steps(Repair repair, const Event *step) {
  Draft draft = draft_new(repair.out, true, CLEARING, "call `zero_grad()`");
  EACH_EVENT(other, repair.trace, EVENT_STEP) {
    if (other == step || (other->subject == step->subject && other->pass == step->pass &&
                          !guard_meets(repair.trace->guards, other->guard, step->guard)))
      add_clearing(&draft, repair.trace, draft_after, other->statement, step->subject);
  }
  draft_offer(&draft, repair.finding);
}

// A loss that another optimizer has stepped on, as a generator's does, only passed through these parameters.
static const Event *first_own_backward(Trace *trace, const Cycle *cycle, const Event *backward) {
  bool is_spent = false;
  for (unsigned i = backward->index + 1; i < cycle->step->index; i++) {
    const Event *event = trace->events.items[i];
    if (!guard_meets(trace->guards, event->guard, cycle->step->guard)) continue;
    is_spent |= event->kind == EVENT_STEP;
    if (!is_spent || event->kind != EVENT_BACKWARD ||
        !event_concerns(trace, event, cycle->step->subject, cycle->models))
      continue;
    backward = event;
    is_spent = false;
  }
  return backward;
}

void fix_missing_clear(Repair repair, const Cycle *cycle, const Event *backward) {
  clear_before_backward(repair, cycle->step, first_own_backward(repair.trace, cycle, backward));
  clear_after_steps(repair, cycle->step);
}

static bool is_cleared_elsewhere(Trace *trace, const Event *clear, const Event *step) {
  EACH_EVENT(other, trace, EVENT_CLEAR) {
    if (other->subject == clear->subject && other->pass == clear->pass && !place_same(other->place, clear->place) &&
        guard_implies(trace->guards, step->guard, other->guard))
      return true;
  }
  return false;
}

void fix_early_clear(Repair repair, const Event *clear, const Event *step) {
  if (!clear->statement || !place_same(clear->place, clear->statement->place)) return;
  if (is_cleared_elsewhere(repair.trace, clear, step)) {
    Draft draft = draft_new(repair.out, true, (Intent){.alters = KIND(EVENT_CLEAR)}, "remove the second `zero_grad()`");
    draft_delete(&draft, clear->place);
    draft_offer(&draft, repair.finding);
    return;
  }
  const Statement *stepping = statement_below(clear->statement->outer, step->statement);
  if (!stepping) return;
  Draft draft = draft_new(repair.out, true, CLEARING, "clear the gradients after the step");
  draft_move(&draft, clear->place, draft_after, stepping->place);
  draft_offer(&draft, repair.finding);
}
