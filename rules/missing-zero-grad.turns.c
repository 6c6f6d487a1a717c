#include "rules/missing-zero-grad.h"

// Two optimizers take turns: the backward pass `theirs`, their step, the backward pass `own`, and the cycle's step.
typedef struct {
  const Cycle *cycle;
  const Event *theirs, *step, *own;
} Turns;

// The passes through these very models, and not just through an owner, that a gradient reaches.
static Events passes_through(Trace *trace, Origin *origins, Things models) {
  Events forwards = trace_origins(trace, origins, EVENT_FORWARD, true), found = {0};
  for (unsigned i = 0; i < forwards.count; i++) {
    bool is_theirs = false;
    for (unsigned j = 0; j < models.count && !is_theirs; j++)
      is_theirs = thing_within(forwards.items[i]->subject, models.items[j], false);
    if (is_theirs) PUSH(trace->arena, found, forwards.items[i]);
  }
  return found;
}

static bool overlap(Things some, Things others) {
  for (unsigned i = 0; i < others.count; i++)
    if (things_related(some, others.items[i])) return true;
  return false;
}

// A trunk below two heads is meant to learn from the losses of both.
static bool is_a_shared_trunk(Trace *trace, Turns turns, Things others) {
  Events heads = passes_through(trace, turns.theirs->origins, others);
  if (!heads.count || passes_through(trace, turns.own->origins, others).count) return false;
  return passes_through(trace, heads.items[0]->origins, turns.cycle->models).count;
}

// Two losses of one forward pass are split between the models by `inputs=`, or are meant for both.
static bool share_a_pass(Trace *trace, Turns turns) {
  if (turns.theirs->pass != turns.own->pass) return false;
  Events forwards = trace_origins(trace, turns.own->origins, EVENT_FORWARD, true);
  for (unsigned i = 0; i < forwards.count; i++)
    if (forwards.items[i]->index < turns.theirs->index) return true;
  return false;
}

static bool both_step_on_own(const Trace *trace, Turns turns) {
  for (unsigned i = turns.own->index + 1; i < trace->events.count; i++) {
    const Event *event = trace->events.items[i];
    if (event->kind == EVENT_FORWARD) break;
    if (event->kind == EVENT_STEP && event->subject == turns.step->subject &&
        guard_meets(trace->guards, event->guard, turns.own->guard))
      return true;
  }
  return false;
}

// A generator's loss runs through its critic, and a critic's through a generator that is not detached.
static bool crosses_models(Trace *trace, Turns turns) {
  Things own = turns.cycle->models, others = trace_optimizer_models(trace, turns.step->subject);
  if (!own.count || !others.count || overlap(own, others) ||
      !event_concerns(trace, turns.theirs, turns.step->subject, others) || is_a_shared_trunk(trace, turns, others))
    return false;
  if (!event_concerns(trace, turns.own, turns.step->subject, others)) return true;
  return !share_a_pass(trace, turns) && !both_step_on_own(trace, turns) &&
         passes_through(trace, turns.theirs->origins, own).count &&
         passes_through(trace, turns.theirs->origins, others).count &&
         passes_through(trace, turns.own->origins, own).count;
}

// The step of another optimizer that the backward pass `theirs` is for; or NULL.
static const Event *step_between(Trace *trace, Turns turns) {
  for (unsigned i = turns.theirs->index; i < turns.own->index; i++) {
    turns.step = trace->events.items[i];
    if (turns.step->kind == EVENT_STEP && turns.step->subject != turns.cycle->step->subject &&
        guard_meets(trace->guards, turns.step->guard, turns.theirs->guard) && crosses_models(trace, turns))
      return turns.step;
  }
  return NULL;
}

// A program that switches gradients off and on as it trains does so for each turn.
static bool freezes_in_turns(const Trace *trace, const Event *step) {
  const Pass *outermost = pass_outermost(step->pass, NULL);
  EACH_EVENT(freeze, trace, EVENT_FREEZE) {
    for (const Pass *pass = freeze->pass; pass && outermost; pass = pass->outer)
      if (pass->loop == outermost->loop) return true;
  }
  return false;
}

static void report(Trace *trace, Findings *out, Turns turns) {
  const Event *step = turns.cycle->step;
  Claim claim = {.paths = guard_and(trace->guards, turns.theirs->guard, step->guard), .at_most = SEVERITY_WARNING};
  Question cleared = {EFFECT_CLEAR, step->subject, turns.cycle->models, .after = turns.theirs, .before = turns.own};
  if (!claim_lacks(trace, &claim, cleared)) return;
  Finding *finding =
      claim_report(trace, out, &claim, step->place, "this step also applies the gradients of another model's loss");
  if (!finding) return;
  finding->label = "nothing has cleared them in between";
  finding->help = "call this optimizer's `zero_grad()` right before its own backward pass";
  findings_note(out, finding, turns.theirs->place, "this runs through both models");
  findings_note(out, finding, turns.step->place, "the step that it is meant for");
}

// Where the two take turns, a clear that happens only now and then comes at the turn.
static unsigned first_uncleared(Trace *trace, const Cycle *cycle) {
  for (unsigned i = cycle->events.count; i--;) {
    const Event *event = cycle->events.items[i];
    if (event->kind == EVENT_CLEAR ||
        (event->kind == EVENT_STEP && guard_meets(trace->guards, event->guard, cycle->step->guard)))
      return i + 1;
  }
  return 0;
}

void zero_grad_check_left_by_another(Trace *trace, Findings *out, const Cycle *cycle) {
  if (optimizer_is_alone(trace, cycle->step->subject) || freezes_in_turns(trace, cycle->step)) return;
  Turns turns = {.cycle = cycle};
  for (unsigned i = first_uncleared(trace, cycle); i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind != EVENT_BACKWARD || event->how != HOW_ACCUMULATES ||
        !guard_meets(trace->guards, event->guard, cycle->step->guard))
      continue;
    turns.own = event;
    turns.step = turns.theirs && !event_same_site(turns.theirs, event) ? step_between(trace, turns) : NULL;
    if (turns.step) {
      report(trace, out, turns);
      return;
    }
    turns.theirs = event;
  }
}
