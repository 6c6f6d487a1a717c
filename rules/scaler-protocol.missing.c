#include "rules/scaler-protocol.h"
#include "trace/cycle.h"

static const char UNDERFLOW[] = "in float16, every gradient below 3e-8 becomes 0: nothing scales the loss";

static void check_never_unscaled(Trace *trace, Findings *out, const Event *step) {
  Claim claim = {.paths = step->guard, .at_most = SEVERITY_WARNING, .cause = step->place};
  claim_lacks(trace, &claim, (Question){EFFECT_DRIVE, step->subject, .before = step});
  Finding *finding = claim_report(trace, out, &claim, step->place,
                                  "the step applies gradients that are multiplied by the loss scale, 32,768 at first");
  if (!finding) return;
  finding->label = "nothing has unscaled them";
  finding->help = "pass them through `optimizer.get_unscaled_gradients`";
}

static void check_never_scaled(Trace *trace, Findings *out, const Event *step) {
  Claim claim = {.paths = step->guard, .at_most = SEVERITY_WARNING};
  claim_lacks(trace, &claim, (Question){EFFECT_DRIVE, step->subject, .before = step});
  Finding *finding = claim_report(trace, out, &claim, step->place, UNDERFLOW);
  if (!finding) return;
  finding->label = "a step of the program's own, under the policy `mixed_float16`";
  finding->help = "use a `LossScaleOptimizer`, and take the gradients of its `scale_loss(loss)`";
}

// The innermost autocast around the pass, if it is to float16 whatever the settings are; or NULL.
static const Event *float16_around(const Trace *trace, const Event *forward) {
  const Event *found = NULL;
  EACH_EVENT(autocast, trace, EVENT_AUTOCAST) {
    if (autocast->how != HOW_FLOAT16 && autocast->when != GUARD_NEVER) return NULL;
    if (autocast->index < forward->index && autocast->statement && autocast->pass == forward->pass &&
        statement_within(forward->statement, autocast->statement))
      found = autocast;
  }
  return found && found->other && found->when == GUARD_ALWAYS ? found : NULL;
}

// A scale by hand, or by an engine that was told the precision elsewhere.
static bool may_be_scaled(const Trace *trace, const Event *backward) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_ENGINE) return true;
  }
  if (trace_has_world(trace, HOW_OPTIONAL)) return true;
  enum { SMALLEST_SCALE = 64 };
  for (unsigned i = 0; backward->ledger && i < backward->ledger->count; i++) {
    const Entry *last = backward->ledger->terms[i].last;
    if (last->kind == ENTRY_MULTIPLY &&
        (last->amount->is_constant ? last->amount->constant >= SMALLEST_SCALE : !i && backward->ledger->count == 1))
      return true;
  }
  return trace->of_kind[EVENT_SCALE].count || !backward->ledger || backward->how != HOW_ACCUMULATES;
}

static void check_autocast(Trace *trace, Findings *out, const Cycle *cycle, const Event *backward) {
  const Event *step = cycle->step;
  if (may_be_scaled(trace, backward) || place_same(backward->place, step->place)) return;
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
  for (unsigned i = 0; i < forwards.count; i++) {
    const Event *forward = forwards.items[i];
    const Event *autocast =
        forward->outer || !things_related(cycle->models, forward->subject) ? NULL : float16_around(trace, forward);
    if (!autocast) continue;
    Claim claim = {.paths =
                       guard_and(trace->guards, guard_and(trace->guards, autocast->guard, forward->guard), step->guard),
                   .at_most = SEVERITY_WARNING,
                   .cause = autocast->place};
    claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, step->subject, .before = step});
    claim_lacks(trace, &claim,
                (Question){EFFECT_SCALE, step->subject, cycle->models, .after = backward, .before = step});
    Finding *finding = claim_report(trace, out, &claim, backward->place, UNDERFLOW);
    if (!finding) continue;
    finding->label = "no `GradScaler` has scaled this loss";
    finding->help = "use a `GradScaler`, or autocast to bfloat16";
    findings_note(out, finding, autocast->place, "this computes in float16");
    return;
  }
}

void scaler_check_missing(Trace *trace, Findings *out) {
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->how == HOW_SCALE) check_never_scaled(trace, out, hazard);
    if (hazard->how == HOW_UNSCALE) check_never_unscaled(trace, out, hazard);
  }
  if (trace->of_kind[EVENT_LOSS_SCALE].count || !trace->of_kind[EVENT_AUTOCAST].count) return;
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    // A loop with no data only times something.
    for (unsigned j = 0; cycle->previous && j < cycle->events.count; j++) {
      const Event *event = cycle->events.items[j];
      if (event->kind == EVENT_BACKWARD && trace_origins(trace, event->origins, EVENT_DRAW, false).count)
        check_autocast(trace, out, cycle, event);
    }
  }
}
