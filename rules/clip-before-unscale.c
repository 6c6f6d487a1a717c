#include "rules/fixes.h"
#include "rules/rules.h"
#include "trace/cycle.h"

static bool may_unscale(Trace *trace, const Event *event, const Event *clip, const Event *scale) {
  if (event->kind == EVENT_ESCAPE) return event->how == HOW_GRADIENTS || escape_reaches(event, scale->subject);
  if (event->kind == EVENT_SCALE) return true;
  if (event->kind != EVENT_LOSS_SCALE || event->how == HOW_SCALE) return false;
  Things clipped = trace_models(trace, clip->origins);
  Things unscaled = event->other ? trace_optimizer_models(trace, event->other) : (Things){0};
  for (unsigned i = 0; i < clipped.count; i++)
    if (things_related(unscaled, clipped.items[i]) || !clipped.items[i]->constructed) return true;
  return !clipped.count || !unscaled.count;
}

// The first call of the scaler after the clipping that unscales for an optimizer; or NULL.
static const Event *later_unscaling(const Trace *trace, const Event *clip, const Event *scale) {
  EACH_EVENT(call, trace, EVENT_LOSS_SCALE) {
    if (call->index > clip->index && call->subject == scale->subject && call->other &&
        guard_meets(trace->guards, call->guard, clip->guard))
      return call;
  }
  return NULL;
}

// What is left over after a loop that accumulates has not been through the loop's own steps.
static bool is_in_a_finished_step(Trace *trace, const Event *event, const Event *clip) {
  return event->kind == EVENT_LOSS_SCALE && !pass_within(clip->pass, event->pass) && guard_period(trace, event->guard);
}

static void check_clip(Trace *trace, Findings *out, const Event *clip) {
  Guards *guards = trace->guards;
  const Event *backward = NULL;
  EACH_EVENT(earlier, trace, EVENT_BACKWARD) {
    if (event_precedes(earlier, clip) && guard_meets(guards, earlier->guard, clip->guard) &&
        (backward_scaling(trace, earlier) || !backward || guard_meets(guards, earlier->guard, backward->guard)))
      backward = earlier;
  }
  const Event *scale = backward ? backward_scaling(trace, backward) : NULL;
  // A threshold that is multiplied by the scale is right.
  if (!scale || trace_origins(trace, clip->origins, EVENT_LOSS_SCALE, false).count) return;
  Guard guard = guard_and(guards, guard_and(guards, backward->guard, clip->guard), scaler_works(trace, scale));
  for (unsigned i = backward->index + 1; i < clip->index; i++) {
    const Event *event = trace->events.items[i];
    if (!guard_meets(guards, event->guard, backward->guard) || is_in_a_finished_step(trace, event, clip)) continue;
    if (may_unscale(trace, event, clip, scale)) return;
  }
  if (!trace_is_feasible(trace, guard)) return;
  Finding *finding = findings_add(out, clip->place,
                                  "the gradients are clipped while multiplied by the loss scale, so the steps can be "
                                  "up to 65,536 times too small");
  finding->label = "these gradients are still scaled";
  finding->help = scale->how == HOW_SCALE && scale->other ? "clip with the engine's own method, which unscales first"
                                                          : "call `scaler.unscale_(optimizer)` first";
  findings_note(out, finding, backward->place, "the loss is scaled here");
  fix_unscale((Repair){trace, out, finding}, clip, later_unscaling(trace, clip, scale));
}

static void check(Trace *trace, Findings *out) { EACH_EVENT(clip, trace, EVENT_CLIP) check_clip(trace, out, clip); }

const Rule clip_before_unscale = {
    .name = "clip-before-unscale",
    .summary = "Gradients are clipped while the loss scale still multiplies them",
    .severity = SEVERITY_ERROR,
    .check = check,
};
