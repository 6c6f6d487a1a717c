#include "rules/claim.h"
#include "rules/fixes.h"

// What is known to come after the collective: its own stream, the streams that waited for that, or the host.
typedef struct {
  Things streams;
  bool host;
} Ordered;

static bool includes(const Ordered *ordered, const Thing *handle) {
  for (unsigned i = 0; i < ordered->streams.count; i++)
    if (thing_within(ordered->streams.items[i], handle, false)) return true;
  return false;
}

static void follow_wait(Trace *trace, Ordered *ordered, const Event *wait) {
  if (wait->subject && !includes(ordered, wait->subject)) return;
  if (wait->other)
    PUSH(trace->arena, ordered->streams, wait->other);
  else
    ordered->host = true;
}

static bool reads(Trace *trace, const Event *event, const Event *launch, Things models) {
  if (event->kind == EVENT_USE) return event->subject == launch->subject;
  if (event->kind != EVENT_STEP) return false;
  // Gradients that are launched on are read by the step of their model.
  Things optimised = trace_optimizer_models(trace, event->subject);
  for (unsigned i = 0; i < optimised.count; i++)
    if (things_related(models, optimised.items[i])) return true;
  return false;
}

// One loop starts the collectives and a later one waits for their handles, which we may have failed to pair.
static bool waits_for_the_like(const Event *wait, const Event *launch) {
  return wait->kind == EVENT_WAIT && wait->subject && !wait->other && wait->pass && launch->pass &&
         wait->pass->loop != launch->pass->loop && wait->pass->outer == launch->pass->outer &&
         place_same(wait->subject->made_at, launch->other->made_at);
}

// An object that keeps the handle has a method that waits for it, and a large trainer's call of that may not be
// followed.
static bool may_be_awaited_later(const Trace *trace, const Event *launch, const Event *use) {
  return use->calls != launch->calls && launch->other->holders && trace_is_cut_short(trace);
}

static void check_launch(Trace *trace, Findings *out, const Event *launch) {
  Ordered ordered = {0};
  PUSH(trace->arena, ordered.streams, launch->other);
  bool on_gradients = launch->subject->depends & DEPENDS_GRADIENT;
  Things models = on_gradients ? trace_models(trace, launch->origins) : (Things){0};
  for (unsigned i = launch->index + 1; i < trace->events.count && !ordered.host; i++) {
    const Event *event = trace->events.items[i];
    if (event->run != launch->run || waits_for_the_like(event, launch)) return;
    if (!guard_meets(trace->guards, event->guard, launch->guard)) continue;
    if (event->kind == EVENT_WAIT) follow_wait(trace, &ordered, event);
    bool on_ordered_stream = event->kind == EVENT_USE && event->other && includes(&ordered, event->other);
    if (on_ordered_stream || !reads(trace, event, launch, models)) continue;
    if (may_be_awaited_later(trace, launch, event)) {
      PUSH(trace->arena, trace->silences,
           ((Silence){out->rule, launch->place, "its handle may be awaited out of sight"}));
      return;
    }
    Claim claim = claim_on(guard_and(trace->guards, event->guard, launch->guard));
    claim_lacks(trace, &claim,
                (Question){EFFECT_WAIT, launch->other, .after = launch, .before = event, .paths = launch->guard});
    Finding *finding =
        claim_report(trace, out, &claim, event->place, "this may read the buffer before the collective has filled it");
    if (!finding) continue;
    finding->label = "nothing has waited for the collective";
    finding->help = "wait for its handle, or synchronise its stream, first";
    findings_note(out, finding, launch->place, "the collective only starts here");
    fix_wait((Repair){trace, out, finding}, launch, event);
    return;
  }
}

static void check(Trace *trace, Findings *out) {
  EACH_EVENT(launch, trace, EVENT_LAUNCH) {
    if (launch->subject && launch->other) check_launch(trace, out, launch);
  }
}

const Rule unawaited_collective = {
    .name = "unawaited-collective",
    .family = "collective",
    .summary = "The result of an asynchronous collective is used before its wait",
    .severity = SEVERITY_ERROR,
    .check = check,
};
