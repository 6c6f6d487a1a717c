#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/cycle.h"

static bool accumulates(const Event *event) { return event->kind == EVENT_BACKWARD && event->how == HOW_ACCUMULATES; }

// Where we do not know the optimizer's models, they are those that the loss comes from.
static Things models_of(Trace *trace, const Cycle *cycle, const Event *backward) {
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
  Things models = cycle->models;
  for (unsigned i = 0; !cycle->models.count && i < forwards.count; i++)
    PUSH(trace->arena, models, forwards.items[i]->subject);
  return models;
}

static const Event *backward_for_step(Trace *trace, const Cycle *cycle) {
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind == EVENT_BACKWARD && guard_meets(trace->guards, event->guard, cycle->step->guard)) return event;
  }
  return NULL;
}

static void check_never_cleared(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *backward = backward_for_step(trace, cycle);
  const Event *step = cycle->step;
  if (!backward || !accumulates(backward) || trace_starts_afresh(trace, step->subject, cycle->previous, step)) return;
  Claim claim = claim_on(
      guard_and(trace->guards, guard_and(trace->guards, backward->guard, step->guard), cycle->previous->guard));
  Question cleared = {EFFECT_CLEAR, step->subject, cycle->models, .after = cycle->previous, .before = step};
  if (!cycle->models.count) {
    // Any clearing in sight may then be this optimizer's, but unseen code needs one of the models.
    cleared.paths = claim.paths;
    if (trace_ask(trace, cleared).happened == HAPPENED_YES) return;
    cleared.models = models_of(trace, cycle, backward);
  }
  if (!claim_lacks(trace, &claim, cleared)) return;
  Finding *finding =
      claim_report(trace, out, &claim, step->place, "each step applies the sum of all earlier gradients as well");
  if (!finding) return;
  finding->label = "nothing has cleared the gradients since the last step";
  finding->help = "call this optimizer's `zero_grad()` before the first backward pass of each step";
  findings_note(out, finding, backward->place, "this adds to the gradients that are there");
  EACH_EVENT(clear, trace, EVENT_CLEAR) {
    if (clear->index > cycle->previous->index && clear->index < cycle->step->index)
      findings_note(out, finding, clear->place,
                    clear_concerns(trace, clear, step->subject, cycle->models) ? "this clears them only on some passes"
                                                                               : "this clears other gradients");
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
    if (event->kind == EVENT_STEP || event->how == HOW_ASSIGNED) return;
    if (event->kind == EVENT_CLEAR && clears_all(cycle, event)) clear = event;
    if (event->kind != EVENT_BACKWARD) continue;
    Guard guard = guard_and(trace->guards, event->guard, cycle->step->guard);
    if (!clear || !accumulates(event) || !guard_implies(trace->guards, guard, clear->guard)) return;
    // A backward pass that we could not assign to this optimizer may still fill its gradients.
    Claim claim = claim_on(guard);
    Question filled = {EFFECT_FILL, cycle->step->subject, cycle->models, .after = event, .before = cycle->step};
    if (!claim_lacks(trace, &claim, filled)) return;
    Finding *finding = claim_report(trace, out, &claim, clear->place,
                                    "the model never learns: its gradients are cleared before the step");
    if (!finding) return;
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
