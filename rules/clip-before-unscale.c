#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/cycle.h"

// The first call of the scaler after the clipping that unscales for an optimizer; or NULL.
static const Event *later_unscaling(const Trace *trace, const Event *clip, const Event *scale) {
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (call->index > clip->index && call->subject == scale->subject && call->other &&
        guard_meets(trace->guards, call->guard, clip->guard))
      return call;
  }
  return NULL;
}

static void report(Trace *trace, Findings *out, const Claim *claim, const Event *clip, const Event *scale, Note why) {
  Finding *finding = claim_report(trace, out, claim, clip->place,
                                  "the gradients are clipped while multiplied by the loss scale, so the steps can be "
                                  "up to 65,536 times too small");
  if (!finding) return;
  finding->label = "these gradients are still scaled";
  finding->help = scale->how == HOW_SCALE && scale->other ? "clip with the engine's own method, which unscales first"
                                                          : "call `scaler.unscale_(optimizer)` first";
  findings_note(out, finding, why.place, why.message);
  fix_unscale((Repair){trace, out, finding}, clip, later_unscaling(trace, clip, scale));
}

// A function that nothing calls clips, and then has a scaler step, which shows that the gradients are scaled.
static void check_without_backward(Trace *trace, Findings *out, const Event *clip) {
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (call->run != clip->run || !guard_meets(trace->guards, call->guard, clip->guard)) continue;
    if (call->how != HOW_STEP || call->index < clip->index || call->calls != clip->calls ||
        clip->subject == call->subject)
      return;
    Claim claim = claim_on(guard_and(trace->guards, clip->guard, scaler_works(trace, call)));
    claim_assume(trace, &claim, call->place, "assuming that the caller has not unscaled them");
    if (claim_lacks(trace, &claim, (Question){EFFECT_UNSCALE, call->subject, .before = clip}))
      report(trace, out, &claim, clip, call, (Note){call->place, "the scaler unscales them only here"});
    return;
  }
}

// One branch unscales and steps with the scaler, and this one, for a loss that was not scaled, does neither. A long
// path may have lost that one setting picks both the backward pass and the branch.
static bool is_in_the_plain_branch(Trace *trace, const Event *clip, const Event *scaled) {
  bool has_plain_twin = false, has_other_branch = false;
  EACH_EVENT(plain, trace, EVENT_BACKWARD) {
    has_plain_twin |= plain->pass == scaled->pass && !guard_meets(trace->guards, plain->guard, scaled->guard) &&
                      !backward_scaling(trace, plain) && guard_meets(trace->guards, plain->guard, clip->guard);
  }
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (call->pass != clip->pass || call->how != HOW_STEP || call->index < scaled->index) continue;
    if (guard_meets(trace->guards, call->guard, clip->guard)) return false;
    has_other_branch = true;
  }
  return has_plain_twin && has_other_branch;
}

static void check_clip(Trace *trace, Findings *out, const Event *clip) {
  Guards *guards = trace->guards;
  const Event *backward = NULL;
  EACH_EVENT(earlier, trace, EVENT_BACKWARD) {
    if (event_precedes(earlier, clip) && guard_meets(guards, earlier->guard, clip->guard) &&
        (backward_scaling(trace, earlier) || !backward || guard_meets(guards, earlier->guard, backward->guard)))
      backward = earlier;
  }
  if (!backward && clip->run) check_without_backward(trace, out, clip);
  const Event *scale = backward ? backward_scaling(trace, backward) : NULL;
  // A threshold that is multiplied by the scale is right.
  if (!scale || trace_origins(trace, clip->origins, EVENT_LOSS_SCALE, false).count ||
      is_in_the_plain_branch(trace, clip, backward))
    return;
  // An engine's step unscales by itself.
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (scale->other && step->index > backward->index && step->index < clip->index) return;
  }
  Claim claim =
      claim_on(guard_and(guards, guard_and(guards, backward->guard, clip->guard), scaler_works(trace, scale)));
  Question unscaled = {EFFECT_UNSCALE,    scale->subject, trace_models(trace, clip->origins),
                       .after = backward, .before = clip, .paths = guard_and(guards, backward->guard, clip->guard)};
  if (claim_lacks(trace, &claim, unscaled))
    report(trace, out, &claim, clip, scale, (Note){backward->place, "the loss is scaled here"});
}

static void check(Trace *trace, Findings *out) { EACH_EVENT(clip, trace, EVENT_CLIP) check_clip(trace, out, clip); }

const Rule clip_before_unscale = {
    .name = "clip-before-unscale",
    .family = "precision",
    .summary = "Gradients are clipped while the loss scale still multiplies them",
    .severity = SEVERITY_ERROR,
    .check = check,
};
