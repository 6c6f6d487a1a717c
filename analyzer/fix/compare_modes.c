// Train and eval mode, as the code in sight sets them. What unseen code may do is the same in both versions.
#include "fix/comparison_parts.h"

typedef enum { MAY_TRAIN = 1, MAY_EVAL = 2 } Modes;

// The modes that the subject of `event` may be in as that happens. Loading may leave a model in eval mode.
static unsigned modes_with(Trace *trace, const Event *event, bool with_loading) {
  Guards *guards = trace->guards;
  Guard open = event->guard, eval = GUARD_NEVER;
  Events modes = trace->of_kind[EVENT_MODE];
  for (unsigned i = modes.count; i-- && open != GUARD_NEVER;) {
    const Event *mode = modes.items[i];
    if (!event_precedes(mode, event) || !thing_within(event->subject, mode->subject, false)) continue;
    if (mode->how == HOW_LOADED && !with_loading) continue;
    eval = guard_or(guards, eval, guard_without(guards, guard_and(guards, open, mode->guard), mode->when));
    open = guard_without(guards, open, mode->guard);
  }
  return (trace_is_feasible(trace, eval) ? MAY_EVAL : 0U) |
         (trace_is_feasible(trace, guard_without(guards, event->guard, eval)) ? MAY_TRAIN : 0U);
}

static unsigned modes_at(Trace *trace, const Event *event) { return modes_with(trace, event, true); }

static bool sets_a_mode(const Comparison *c) {
  EACH_EVENT(mode, c->after, EVENT_MODE) {
    if (note_of(c, AFTER, mode)->change) return true;
  }
  return false;
}

static bool is_a_finding(const Comparison *c, const Event *forward) {
  for (; forward; forward = forward->outer)
    if (is_flagged(c, AFTER, forward->entered_at)) return true;
  return false;
}

// Whether it works on the batch of a pass that is flagged.
static bool accompanies_a_finding(const Comparison *c, const Event *forward) {
  EACH_EVENT(other, c->after, EVENT_FORWARD) {
    if (other->pass && pass_within(forward->pass, other->pass) && other->used_in_training == GUARD_NEVER &&
        is_a_finding(c, other))
      return true;
  }
  return false;
}

static void check_forward(Comparison *c, const Event *forward) {
  const EventNote *note = note_of(c, AFTER, forward);
  const Events *earlier = map_get(&c->sites[BEFORE], hash_key(note->site));
  if (!earlier) return;
  unsigned was = modes_at(c->before, note->twin ? note->twin : earlier->items[earlier->count - 1]);
  unsigned now = modes_at(c->after, forward);
  if (now == was || !now) return;
  bool trains = forward->differentiated != GUARD_NEVER, feeds_training = forward->used_in_training != GUARD_NEVER;
  // A frozen model that gradients pass through is flagged by the rule that wants it in eval mode.
  bool is_frozen = now == MAY_EVAL && is_a_finding(c, forward) && !trace_optimised(c->after, forward).partly;
  if (trains && now & MAY_EVAL && !is_frozen) {
    object_at(c, AFTER, forward, GRADE_WRONG, "a training pass would run in eval mode");
  } else if (!trains && now & MAY_TRAIN) {
    if (!feeds_training && modes_at(c->before, earlier->items[0]) != MAY_TRAIN)
      object_at(c, AFTER, forward, GRADE_WRONG, "a pass that trains nothing would run in train mode");
  } else if (!trains && !is_a_finding(c, forward) && (feeds_training || !accompanies_a_finding(c, forward))) {
    object_at(c, AFTER, forward, GRADE_UNSURE, "another pass would run in eval mode too");
  }
}

// A model's own `train` may go on to set its parts.
static bool is_added_directly(const Comparison *c, const Event *mode) {
  return is_added(c, mode) && revision_change_at(c->revision, AFTER, mode->place);
}

// The callers that are out of sight rely on this too.
static void check_restored(Comparison *c, const Event *eval) {
  const Change *change = note_of(c, AFTER, eval)->change;
  if (modes_with(c->after, eval, false) & MAY_EVAL)
    object_to(c, change, GRADE_WRONG, "it would leave a model in train mode that was in eval mode");
  Guard left = eval->guard;
  EACH_EVENT(train, c->after, EVENT_MODE) {
    if (train->index > eval->index && train->statement && train->statement->outer == eval->statement->outer &&
        is_added_directly(c, train))
      left = guard_without(c->after->guards, left, guard_and(c->after->guards, train->guard, train->when));
  }
  if (trace_is_feasible(c->after, left)) object_to(c, change, GRADE_WRONG, "an early exit would skip the `train()`");
}

void compare_modes(Comparison *c) {
  if (!sets_a_mode(c)) return;
  EACH_EVENT(mode, c->after, EVENT_MODE) {
    if (mode->when == GUARD_NEVER && mode->statement && is_added_directly(c, mode) &&
        intent_of(c, note_of(c, AFTER, mode)->change)->restores_mode)
      check_restored(c, mode);
  }
  EACH_EVENT(forward, c->after, EVENT_FORWARD) {
    if (forward->uses_mode != ANSWER_NO) check_forward(c, forward);
  }
}
