#include "rules/claim.h"

// The last time before `index` at which the tape started or stopped; or NULL.
static const Event *state_at(const Trace *trace, const Event *ask, unsigned index) {
  const Event *last = NULL;
  EACH_EVENT(event, trace, EVENT_TAPE) {
    if (event->index < index && event->subject == ask->subject && event->how != HOW_ASK &&
        guard_meets(trace->guards, event->guard, ask->guard))
      last = event;
  }
  return last;
}

static bool is_recording(const Trace *trace, const Event *ask, unsigned index) {
  const Event *state = state_at(trace, ask, index);
  return state && state->how == HOW_START;
}

static bool runs_inside(const Trace *trace, const Event *ask, Events forwards, const Thing *model) {
  for (unsigned i = 0; i < forwards.count; i++) {
    const Thing *other = forwards.items[i]->subject;
    if (is_recording(trace, ask, forwards.items[i]->index) && (thing_related(other, model) || !other->constructed))
      return true;
  }
  return false;
}

static const char message[] = "the gradients are None: the tape did not record how the loss came from the weights";

static bool check_forwards(Trace *trace, Findings *out, Claim claim, const Event *ask, const Event *last) {
  Things models = trace_optimizer_models(trace, ask->subject);
  const Event *sources = ask->index ? trace->events.items[ask->index - 1] : ask;
  Things asked = sources->kind == EVENT_OPTIMIZE ? trace_models(trace, sources->origins) : (Things){0};
  bool has_another_inside = false;
  Events forwards = trace_origins(trace, ask->origins, EVENT_FORWARD, true);
  const Event *outside = NULL;
  for (unsigned i = 0; i < forwards.count; i++) {
    const Event *forward = forwards.items[i];
    bool is_trained = things_related(models, forward->subject);
    // An unseen function that we call on the tape may run the model.
    bool is_inside = is_recording(trace, ask, forward->index);
    if (is_inside && forward->how && !is_trained) return false;
    has_another_inside |= is_inside && is_trained;
    bool is_network = forward->how != HOW_METHOD || forward->subject->tracked;
    if (!is_inside && is_trained && is_network && !forward->outer &&
        guard_meets(trace->guards, forward->guard, ask->guard) && !runs_inside(trace, ask, forwards, forward->subject))
      outside = forward;
  }
  if (outside && has_another_inside && !things_related(asked, outside->subject)) return false;
  // A model's own `call` may hold the tape.
  if (!outside || ask->outer || trace_origins(trace, ask->origins, EVENT_PARAMETERS, true).count) return false;
  claim.paths = guard_and(trace->guards, outside->guard, ask->guard);
  Finding *finding = claim_report(trace, out, &claim, outside->entered_at, message);
  if (!finding) return false;
  finding->label = "this forward pass runs outside the tape";
  finding->help = "run it inside the `with` block of the tape";
  findings_note(out, finding, last->place, "the tape");
  findings_note(out, finding, ask->place, "the gradient is asked for here");
  return true;
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(ask, trace, EVENT_TAPE) {
    const Event *last = ask->how == HOW_ASK ? state_at(trace, ask, ask->index) : NULL;
    if (!last) continue;
    Claim claim = claim_on(ask->guard);
    claim_lacks(trace, &claim, (Question){EFFECT_DRIVE, ask->subject, .before = ask});
    if (check_forwards(trace, out, claim, ask, last)) continue;
    if (ask->computed_at <= last->index || last->how == HOW_START || !(ask->depends & DEPENDS_OUTPUT)) continue;
    Finding *finding = claim_report(trace, out, &claim, ask->amount ? ask->amount->made_at : ask->place, message);
    if (!finding) continue;
    finding->label = "computed after the tape has closed";
    finding->help = "compute the whole loss inside the `with` block of the tape";
    findings_note(out, finding, ask->place, "the gradient is asked for here");
  }
}

const Rule forward_outside_tape = {
    .name = "forward-outside-tape",
    .family = "gradient",
    .summary = "A tape is asked for a gradient that it did not record",
    .severity = SEVERITY_ERROR,
    .check = check,
};
