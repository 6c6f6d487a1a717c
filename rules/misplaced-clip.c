#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/cycle.h"
#include "trace/update.h"

static const char NEVER_CLIPPED[] = "no step is ever clipped, however large its gradient";

static bool follows_backward(Trace *trace, const Cycle *cycle, unsigned at) {
  const Event *clip = cycle->events.items[at];
  for (unsigned i = 0; i < at; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind == EVENT_BACKWARD && guard_meets(trace->guards, event->guard, clip->guard)) return true;
  }
  return false;
}

static const Event *backward_in(Trace *trace, const Cycle *cycle, const Event *clip) {
  for (unsigned i = cycle->events.count; i--;) {
    const Event *event = cycle->events.items[i];
    if (event->kind == EVENT_BACKWARD && guard_meets(trace->guards, event->guard, clip->guard)) return event;
  }
  return NULL;
}

// An optimizer that we cannot see into has the models that its losses come from.
static bool clips_what_steps(Trace *trace, const Cycle *cycle, const Event *clip) {
  Things clipped = trace_models(trace, clip->origins);
  if (cycle->models.count || !clipped.count) return clipped.count;
  return clip->pass && things_related(cycle_loss_models(trace, cycle), clipped.items[0]);
}

static void check_idle(Trace *trace, Findings *out, const Cycle *cycle, const Event *clip) {
  const Event *backward = backward_in(trace, cycle, clip);
  if (!backward || !guard_meets(trace->guards, clip->guard, cycle->previous->guard)) return;
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind == EVENT_CLIP && follows_backward(trace, cycle, i)) return;
  }
  // Another optimizer may have these gradients too, from a backward pass that we could not assign to this one.
  Claim claim = claim_on(guard_and(trace->guards, clip->guard, cycle->step->guard));
  claim.cause = clip->place;
  if (!claim_lacks(
          trace, &claim,
          (Question){EFFECT_FILL, cycle->step->subject, cycle->models, .after = cycle->previous, .before = clip}))
    return;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->index > clip->index && step->index < backward->index) return;
  }
  bool follows_step = clip->pass == cycle->previous->pass;
  Finding *finding = claim_report(trace, out, &claim, clip->place, NEVER_CLIPPED);
  if (!finding) return;
  finding->label =
      follows_step ? "the step has used these gradients already" : "the backward pass has not computed them yet";
  finding->help = "clip between the backward pass and the step";
  findings_note(out, finding, follows_step ? cycle->step->place : backward->place,
                follows_step ? "the step" : "the backward pass");
  fix_idle_clip((Repair){trace, out, finding}, clip, follows_step ? cycle->previous : cycle->step);
}

// Each side of the test for a step may have a backward pass of its own.
static bool waits_for_a_step(Trace *trace, const Event *clip) {
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->pass != clip->pass || step->index < clip->index) continue;
    Guard due = guard_keep(trace->guards, step->guard, DEPENDS_LOOP);
    if (guard_implies(trace->guards, clip->guard, due) && !guard_implies(trace->guards, clip->pass->path, due))
      return true;
  }
  return false;
}

static void check_each_pass(Trace *trace, Findings *out, const Cycle *cycle, const Event *clip) {
  const Event *backward = backward_in(trace, cycle, clip);
  if (!backward || backward->how != HOW_ACCUMULATES || backward->pass != clip->pass) return;
  Accumulation accumulation = accumulation_of(trace, backward, cycle->step);
  Guard own = guard_simplify(trace->guards, clip->guard, backward->guard);
  if (!accumulation.pass || guard_depends(trace->guards, own) & (DEPENDS_LOOP | DEPENDS_UNSEEN | DEPENDS_DATA)) return;
  if (waits_for_a_step(trace, clip)) return;
  // Whoever clears in each pass takes each clipped gradient away, as for privacy.
  Guard cleared = GUARD_NEVER;
  EACH_EVENT(clear, trace, EVENT_CLEAR) {
    if (clear->pass == clip->pass) cleared = guard_or(trace->guards, cleared, clear->guard);
  }
  if (guard_implies(trace->guards, clip->guard, cleared)) return;
  Claim claim = claim_on(clip->guard);
  claim.cause = clip->place;
  claim_assume_several(trace, &claim, accumulation.passes);
  Finding *finding = claim_report(
      trace, out, &claim, clip->place,
      "the sum is clipped after each pass, so the first of A passes is cut up to A times and the last once");
  if (!finding) return;
  finding->label = "this runs in every pass of the accumulation";
  finding->help = "clip once, just before the step";
  findings_note(out, finding, cycle->step->place, "one step for several passes");
}

// The backward pass that follows the clip in its pass, or in a function that nothing calls, where none precedes it.
static const Event *first_backward_after(Trace *trace, const Event *clip) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->run != clip->run || !pass_within(backward->pass, clip->pass) || backward->how == HOW_ASK ||
        !guard_meets(trace->guards, backward->guard, clip->guard))
      continue;
    return backward->index > clip->index && backward->pass == clip->pass ? backward : NULL;
  }
  return NULL;
}

// Whether a step takes what is clipped before that backward pass, or something clips what it adds.
static bool is_of_use(const Trace *trace, const Event *clip, const Event *backward) {
  for (unsigned i = clip->index + 1; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (event->run != clip->run || !pass_within(event->pass, clip->pass)) break;
    if (event->kind == (i < backward->index ? EVENT_STEP : EVENT_CLIP)) return true;
  }
  return false;
}

static const Event *last_event_before(const Trace *trace, const Event *clip) {
  for (unsigned i = clip->index; i--;)
    if (trace->events.items[i]->run != clip->run || !pass_within(trace->events.items[i]->pass, clip->pass))
      return trace->events.items[i];
  return NULL;
}

static bool adds_to_the_clipped(Trace *trace, const Event *clip, const Event *backward) {
  Things clipped = trace_models(trace, clip->origins);
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
  for (unsigned i = 0; i < forwards.count; i++)
    if (things_related(clipped, forwards.items[i]->subject)) return true;
  return false;
}

// Whatever earlier passes have left, the gradient of this one reaches the step as it is.
static void check_before_backward(Trace *trace, Findings *out, const Event *clip) {
  const Event *backward = first_backward_after(trace, clip);
  if (!backward || is_of_use(trace, clip, backward)) return;
  Claim claim = claim_on(guard_and(trace->guards, clip->guard, backward->guard));
  claim.cause = clip->place;
  // Unseen code may have filled what is clipped, which helps only if this backward pass is for other models.
  if (!adds_to_the_clipped(trace, clip, backward))
    claim_lacks(trace, &claim, (Question){EFFECT_FILL, .after = last_event_before(trace, clip), .before = clip});
  Finding *finding = claim_report(trace, out, &claim, clip->place, NEVER_CLIPPED);
  if (!finding) return;
  finding->label = "the backward pass has not computed them yet";
  finding->help = "clip between the backward pass and the step";
  findings_note(out, finding, backward->place, "the backward pass");
}

static void check_empty(Trace *trace, Findings *out, const Event *clip) {
  Claim claim = claim_on(clip->guard);
  claim.cause = clip->place;
  Finding *finding = claim_report(trace, out, &claim, clip->place,
                                  "nothing is clipped: these parameters are a generator that has been used up");
  if (!finding) return;
  finding->label = "this gets no parameters";
  finding->help = "keep them in a `list`, or call `parameters()` here";
}

static void check_update(Trace *trace, Findings *out, const Event *chain) {
  Finding *finding = report_on(trace, out, chain->guard, chain->place,
                               "no gradient is ever clipped: this clips the update, which the rate has made small");
  if (!finding) return;
  finding->label = "the clip comes after the optimizer";
  finding->help = "put the clip first";
}

// Whether a step uses the clipped gradients before anything else happens to them.
static bool serves_a_step(Trace *trace, const Event *clip, Things clipped) {
  for (unsigned i = clip->index; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    bool clears = event->kind == EVENT_CLEAR && guard_implies(trace->guards, clip->guard, event->guard);
    if (event->kind != EVENT_STEP && !clears) continue;
    Things models = event->subject ? trace_optimizer_models(trace, event->subject) : (Things){0};
    bool has_them = !models.count;
    for (unsigned j = 0; j < models.count; j++) has_them |= things_related(clipped, models.items[j]);
    if (has_them) return event->kind == EVENT_STEP || !models.count;
  }
  return true;
}

// The lines for a second network were copied from those for the first.
static void check_other_model(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *step = cycle->step, *backward = backward_in(trace, cycle, step), *wrong = NULL;
  EACH_EVENT(clip, trace, EVENT_CLIP) {
    if (!backward || clip->index < backward->index || clip->index > step->index || clip->pass != step->pass) continue;
    Things clipped = trace_models(trace, clip->origins);
    if (!clipped.count || serves_a_step(trace, clip, clipped)) return;
    for (unsigned i = 0; i < cycle->models.count; i++)
      if (things_related(clipped, cycle->models.items[i])) return;
    wrong = clip;
  }
  Finding *finding = wrong && cycle->models.count
                         ? report_on(trace, out, guard_and(trace->guards, wrong->guard, step->guard), wrong->place,
                                     "this step is never clipped: the clip before it is of another model")
                         : NULL;
  if (!finding) return;
  finding->label = "no step uses these gradients";
  finding->help = "clip the parameters of the optimizer that steps";
  findings_note(out, finding, step->place, "the step");
}

// The reduction by hand that the gradients go through between the clip and the step, if they have had none; or NULL.
static const Event *reduction_after(Trace *trace, const Window *window, const Event *clip) {
  const Event *found = NULL;
  for (unsigned i = 0; i < window->events.count; i++) {
    const Event *event = window->events.items[i].event;
    if (event->kind == EVENT_BACKWARD && event->index > clip->index) return NULL;
    if (event->kind != EVENT_REDUCE) continue;
    if (event->index < clip->index || (event->how != HOW_SUM && event->how != HOW_MEAN)) return NULL;
    if (!found && !event->is_of_derived && guard_meets(trace->guards, event->guard, clip->guard)) found = event;
  }
  return found;
}

static void check_before_reduction(Trace *trace, Findings *out, const Window *window, const Event *clip) {
  const Event *reduce = reduction_after(trace, window, clip);
  // The clip may be written for another back end, whose link to its branch a long path has lost.
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how == HOW_DDP || wrap->how == HOW_SHARDED) return;
  }
  if (!reduce || clip->how || !event_concerns(trace, clip, window->step->subject, window->models)) return;
  EACH_EVENT(again, trace, EVENT_CLIP) {
    if (again->index > reduce->index && again->index < window->step->index) return;
  }
  Claim claim = claim_on(guard_and(trace->guards, guard_and(trace->guards, clip->guard, reduce->guard), window->guard));
  claim.needs_several_ranks = true;
  claim.cause = clip->place;
  Finding *finding = claim_report(trace, out, &claim, clip->place,
                                  "each rank clips its own gradient, so the limit is not on the norm of their mean");
  if (!finding) return;
  finding->label = "the ranks' gradients have not been reduced yet";
  finding->help = "reduce the gradients first, and then clip them";
  findings_note(out, finding, reduce->place, "they are reduced only here");
}

static void check(Trace *trace, Findings *out) {
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->windows.count; i++) {
    const Window *window = updates->windows.items[i];
    EACH_EVENT(clip, trace, EVENT_CLIP) {
      if (clip->pass && clip->pass == window->step->pass && clip->index < window->step->index)
        check_before_reduction(trace, out, window, clip);
    }
  }
  EACH_EVENT(hazard, trace, EVENT_HAZARD) {
    if (hazard->how == HOW_EMPTY) check_empty(trace, out, hazard);
    if (hazard->how == HOW_UPDATE) check_update(trace, out, hazard);
  }
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    if (!cycle->previous) check_other_model(trace, out, cycle);
    for (unsigned j = 0; cycle->previous && j < cycle->events.count; j++) {
      const Event *clip = cycle->events.items[j];
      if (clip->kind != EVENT_CLIP) continue;
      if (follows_backward(trace, cycle, j))
        check_each_pass(trace, out, cycle, clip);
      else if (clips_what_steps(trace, cycle, clip))
        check_idle(trace, out, cycle, clip);
    }
  }
  EACH_EVENT(clip, trace, EVENT_CLIP) {
    if (clip->pass ? !pass_is_later(clip->pass) : clip->run) check_before_backward(trace, out, clip);
  }
}

const Rule misplaced_clip = {
    .name = "misplaced-clip",
    .family = "gradient",
    .summary = "Gradients are clipped where that does not bound the step",
    .severity = SEVERITY_WARNING,
    .check = check,
};
