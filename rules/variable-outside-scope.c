#include "rules/claim.h"

static bool is_ever_made_in_scope(const Trace *trace, const Event *initialize) {
  EACH_EVENT(other, trace, EVENT_INITIALIZE) {
    if (other->other && (other->subject == initialize->subject || event_same_site(other, initialize))) return true;
  }
  return false;
}

static void check_model(Trace *trace, Findings *out, const Event *step, const Event *forward) {
  EACH_EVENT(initialize, trace, EVENT_INITIALIZE) {
    if (initialize->subject != forward->subject || initialize->how != HOW_VARIABLES ||
        is_ever_made_in_scope(trace, initialize))
      continue;
    // The caller of a function that we run on its own may enter the scope.
    if (!event_precedes(initialize, step)) return;
    Guard guard = guard_and(trace->guards, initialize->guard, step->guard);
    Claim claim = claim_on(guard_and(trace->guards, guard, trace_optimised(trace, forward).surely));
    claim_lacks(trace, &claim, (Question){EFFECT_DRIVE, step->other, .before = forward, .paths = forward->guard});
    Finding *finding = claim_report(
        trace, out, &claim, initialize->place,
        arena_format(out->arena, "the first step fails: the variables of %s are not mirrored on the replicas",
                     thing_text(out->arena, forward->subject, "this model")));
    if (!finding) continue;
    finding->label = "made outside `strategy.scope()`";
    finding->help = "make the model inside `with strategy.scope():`";
    for (const CallSite *call = initialize->calls; call; call = call->caller)
      findings_note(out, finding, call->place, "called from here");
    findings_note(out, finding, step->place, "the replicas update it here");
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(step, trace, EVENT_STEP) {
    Events forwards = step->other ? trace_origins(trace, step->origins, EVENT_FORWARD, true) : (Events){0};
    for (unsigned i = 0; i < forwards.count; i++) check_model(trace, out, step, forwards.items[i]);
  }
}

const Rule variable_outside_scope = {
    .name = "variable-outside-scope",
    .family = "model",
    .summary = "A model that a strategy trains is made outside the strategy's scope",
    .severity = SEVERITY_ERROR,
    .check = check,
};
