#include "rules/fixes.h"
#include "rules/rules.h"
#include "trace/cycle.h"

static bool accumulates(const Event *event) { return event->kind == EVENT_BACKWARD && event->how == HOW_ACCUMULATES; }

// Dropping the gradients of some parameters in some passes freezes them, and clears nothing else.
static bool is_occasional_drop(Trace *trace, const Event *clear, const Event *step) {
  Guard guard = guard_forget(trace->guards, clear->guard, DEPENDS_PARAMETERS | DEPENDS_GRADIENT);
  return clear->kind == EVENT_CLEAR && !clear->subject && !clear->how && pass_within(clear->pass, step->pass) &&
         !guard_period(trace, guard) &&
         !guard_implies(trace->guards, step->guard, guard_keep(trace->guards, guard, DEPENDS_LOOP));
}

static const Event *first_of(Trace *trace, const Cycle *cycle, EventKind kind) {
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    bool may_be_zero = kind != EVENT_SCALE || (event->amount && event->amount->is_constant && !event->amount->constant);
    if (event->kind == kind && may_be_zero && !is_occasional_drop(trace, event, cycle->step) &&
        guard_meets(trace->guards, trace_possibly(trace, event->guard), cycle->step->guard))
      return event;
  }
  return NULL;
}

static bool starts_afresh(const Trace *trace, const Cycle *cycle) {
  EACH_EVENT(optimize, trace, EVENT_OPTIMIZE) {
    if (optimize->subject == cycle->step->subject && optimize->index > cycle->previous->index &&
        optimize->index < cycle->step->index && optimize->how != HOW_BY_HAND)
      return true;
  }
  return false;
}

// Where we do not know the optimizer's models, they are those that the loss comes from.
static bool may_be_cleared_unseen(Trace *trace, const Cycle *cycle, const Event *backward) {
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
  Things models = cycle->models;
  for (unsigned i = 0; !cycle->models.count && i < forwards.count; i++)
    PUSH(trace->arena, models, forwards.items[i]->subject);
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    const Thing *period = guard_period(trace, event->guard);
    // What happens outside the loop, or only now and then, cannot clear the gradients for each step.
    bool is_regular =
        (pass_within(event->pass, cycle->step->pass) || pass_within(event->pass, cycle->previous->pass)) &&
        (!period || number_same(period, guard_period(trace, cycle->step->guard)));
    if (event->kind == EVENT_ESCAPE && escape_may_have(event, EFFECT_GRADIENTS) && is_regular &&
        guard_meets(trace->guards, event->guard, cycle->step->guard) &&
        event_concerns(trace, event, cycle->step, models))
      return true;
  }
  return false;
}

static const Event *backward_for_step(Trace *trace, const Cycle *cycle) {
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind == EVENT_BACKWARD &&
        trace_is_feasible(trace, guard_and(trace->guards, event->guard, cycle->step->guard)))
      return event;
  }
  return NULL;
}

static void check_never_cleared(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *backward = backward_for_step(trace, cycle);
  if (!backward || !accumulates(backward) || first_of(trace, cycle, EVENT_CLEAR) ||
      may_be_cleared_unseen(trace, cycle, backward) || first_of(trace, cycle, EVENT_SCALE) ||
      starts_afresh(trace, cycle))
    return;
  Finding *finding =
      findings_add(out, cycle->step->place, "each step applies the sum of all earlier gradients as well");
  finding->label = "nothing has cleared the gradients since the last step";
  finding->help = "call this optimizer's `zero_grad()` before the backward pass";
  findings_note(out, finding, backward->place, "this adds to the gradients that are there");
  EACH_EVENT(clear, trace, EVENT_CLEAR) {
    if (clear->index > cycle->previous->index && clear->index < cycle->step->index)
      findings_note(out, finding, clear->place, "this clears other gradients");
  }
  fix_missing_clear((Repair){trace, out, finding}, cycle, backward);
}

static bool clears_all(const Cycle *cycle, const Event *clear) {
  if (clear->subject == cycle->step->subject) return true;
  for (unsigned i = 0; i < cycle->models.count; i++)
    if (!thing_within(cycle->models.items[i], clear->subject, true)) return false;
  return cycle->models.count > 0;
}

static void check_cleared_too_early(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *clear = NULL;
  for (unsigned i = cycle->events.count; i--;) {
    const Event *event = cycle->events.items[i];
    if (!guard_meets(trace->guards, event->guard, cycle->step->guard)) continue;
    if (event->kind == EVENT_ESCAPE || event->kind == EVENT_STEP || event->how == HOW_ASSIGNED) return;
    if (event->kind == EVENT_CLEAR && clears_all(cycle, event)) clear = event;
    if (event->kind != EVENT_BACKWARD) continue;
    Guard guard = guard_and(trace->guards, event->guard, cycle->step->guard);
    if (!clear || !accumulates(event) || !guard_implies(trace->guards, guard, clear->guard) ||
        !trace_is_feasible(trace, guard))
      return;
    // A backward pass that we could not assign to this optimizer may still fill its gradients.
    EACH_EVENT(later, trace, EVENT_BACKWARD) {
      if (later->index > clear->index && later->index < cycle->step->index) return;
    }
    Finding *finding =
        findings_add(out, clear->place, "the model never learns: its gradients are cleared before the step");
    finding->label = "between the backward pass and the step";
    finding->help = "clear them before the backward pass, or after the step";
    findings_note(out, finding, event->place, "the backward pass");
    findings_note(out, finding, cycle->step->place, "the step");
    fix_early_clear((Repair){trace, out, finding}, clear, cycle->step);
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    if (cycle->previous) check_never_cleared(trace, out, cycle);
    check_cleared_too_early(trace, out, cycle);
  }
}

const Rule missing_zero_grad = {
    .name = "missing-zero-grad",
    .summary = "An optimizer steps on gradients that nobody cleared, or on none",
    .severity = SEVERITY_ERROR,
    .check = check,
};
