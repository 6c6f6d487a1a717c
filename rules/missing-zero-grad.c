#include "rules/missing-zero-grad.h"

#include "rules/fixes.h"

static const char SUM_OF_ALL[] = "each step applies the sum of all earlier gradients as well";

static bool accumulates(const Event *event) { return event->kind == EVENT_BACKWARD && event->how == HOW_ACCUMULATES; }

static const Event *backward_for_step(Trace *trace, const Cycle *cycle) {
  const Event *asked = NULL;
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind != EVENT_BACKWARD || !guard_meets(trace->guards, event->guard, cycle->step->guard)) continue;
    // The passes with no step may have a backward pass of their own.
    if (cycle->previous && !guard_meets(trace->guards, event->guard, cycle->previous->guard)) continue;
    // The gradient of an input may be a part of the loss, as in a gradient penalty.
    if (event->how != HOW_ASK) return event;
    if (!asked) asked = event;
  }
  return asked;
}

static bool is_ever_cleared(const Trace *trace, const Thing *model) {
  EACH_EVENT(clear, trace, EVENT_CLEAR) {
    if (!clear->subject || !clear->subject->constructed || thing_related(clear->subject, model) ||
        place_same(clear->subject->made_at, model->made_at))
      return true;
  }
  return false;
}

// One of the optimizer's models, if the program clears the others one by one and forgets it; else all of them.
static Things forgotten_model(Trace *trace, const Cycle *cycle, const Event *backward) {
  for (unsigned i = 0; i < cycle->models.count; i++) {
    Things one = {cycle->models.items + i, 1, 1};
    if (one.items[0]->constructed && !is_ever_cleared(trace, one.items[0]) &&
        event_concerns(trace, backward, cycle->step->subject, one))
      return one;
  }
  return cycle->models;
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
    if (!optimizer_has_only_bare_tensors(trace, step->subject)) cleared.models = cycle_loss_models(trace, cycle);
  } else if (cycle->models.count > 1) {
    cleared.models = forgotten_model(trace, cycle, backward);
  }
  if (!claim_lacks(trace, &claim, cleared)) return;
  Finding *finding = claim_report(trace, out, &claim, step->place, SUM_OF_ALL);
  if (!finding) return;
  finding->label = "nothing has cleared the gradients since the last step";
  finding->help = "call this optimizer's `zero_grad()` before the first backward pass of each step";
  findings_note(out, finding, backward->place, "this adds to the gradients that are there");
  Place loop = step->pass ? step->pass->loop->place : step->place;
  if (loop.source != step->place.source && loop.source != backward->place.source)
    findings_note(out, finding, loop, "the training loop");
  EACH_EVENT(clear, trace, EVENT_CLEAR) {
    if (clear->index > cycle->previous->index && clear->index < cycle->step->index)
      findings_note(out, finding, clear->place,
                    clear_concerns(trace, clear, step->subject, cleared.models) ? "this clears them only on some passes"
                                                                                : "this clears other gradients");
  }
  fix_missing_clear((Repair){trace, out, finding}, cycle, backward);
}

// The paths on which a test for NaN, after the backward pass, leaves out the step.
static Guard skipped_for_nan(Trace *trace, const Event *backward, const Event *step) {
  Guards *guards = trace->guards;
  Guard finite = guard_keep(guards, guard_simplify(guards, step->guard, backward->guard), DEPENDS_FINITE);
  return guard_and(guards, guard_not(finite), backward->guard);
}

static void check_skipped_step(Trace *trace, Findings *out, const Cycle *first, const Cycle *cycle) {
  Guards *guards = trace->guards;
  const Event *spoilt = backward_for_step(trace, first), *next = backward_for_step(trace, cycle);
  if (!spoilt || !next || !accumulates(spoilt) || spoilt->pass != first->step->pass) return;
  Guard skipped = guard_and(guards, skipped_for_nan(trace, spoilt, first->step), next->guard);
  if (skipped == GUARD_NEVER) return;
  EACH_EVENT(mend, trace, EVENT_HAZARD) {
    if (mend->word == name_of("cleaned")) return;
  }
  bool clears_otherwise = false;
  for (unsigned i = spoilt->index; i < next->index; i++) {
    const Event *event = trace->events.items[i];
    bool may_mend = event->kind == EVENT_PARAMETERS && !guard_meets(guards, event->guard, first->step->guard) &&
                    event->pass == spoilt->pass;
    if (event->kind != EVENT_CLEAR && event->kind != EVENT_SCALE && !may_mend) continue;
    if (guard_meets(guards, event->guard, skipped)) return;
    clears_otherwise |= event->kind == EVENT_CLEAR;
  }
  Claim claim = {.paths = skipped, .at_most = SEVERITY_WARNING};
  Question cleared = {EFFECT_FILL, cycle->step->subject, cycle->models, .after = spoilt, .before = next};
  if (!clears_otherwise || !claim_lacks(trace, &claim, cleared)) return;
  Finding *finding =
      claim_report(trace, out, &claim, trace_test_before(trace, first->step, DEPENDS_FINITE),
                   "a step that is skipped for NaN leaves it in the gradients, so no later step is sound");
  if (!finding) return;
  finding->label = "this skips the clearing as well";
  finding->help = "call the optimizer's `zero_grad()` where the step is skipped too";
  findings_note(out, finding, next->place, "this adds to the gradients that are there");
}

static bool clears_all(const Cycle *cycle, const Event *clear) {
  if (clear->subject == cycle->step->subject) return true;
  for (unsigned i = 0; i < cycle->models.count; i++)
    if (!thing_within(cycle->models.items[i], clear->subject, true)) return false;
  return cycle->models.count > 0;
}

static bool share_a_loop(const Event *a, const Event *b) {
  for (const Pass *pass = a->pass; pass; pass = pass->outer)
    if (pass_within(b->pass, pass)) return true;
  return false;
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
    // A loop of its own that never steps tries whether the batches fit in memory.
    if (event->pass && cycle->step->pass && !share_a_loop(event, cycle->step)) return;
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

static bool is_meant_to_accumulate(Trace *trace, const Cycle *cycle, const Event *backward, const Thing *passes) {
  if (passes && thing_named(passes, NAMES_ACCUMULATION)) return true;
  for (unsigned i = 0; i < cycle->events.count; i++)
    if (cycle->events.items[i]->kind == EVENT_BACKWARD && !event_same_site(cycle->events.items[i], backward) &&
        guard_meets(trace->guards, cycle->events.items[i]->guard, backward->guard))
      return false;
  for (unsigned i = 0; backward->ledger && i < backward->ledger->count; i++)
    if (factor_of(&backward->ledger->terms[i], NULL).accumulation) return true;
  return passes && passes->divides_a_loss;
}

// An earlier step of the same pass has used what has added up.
static bool follows_a_step(Trace *trace, const Cycle *cycle, const Event *clear) {
  Guard stepped = GUARD_NEVER;
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->subject == cycle->step->subject && step->pass == clear->pass && step->index < clear->index)
      stepped = guard_or(trace->guards, stepped, step->guard);
  }
  return guard_implies(trace->guards, clear->guard, stepped);
}

// In the first pass a counter is still 0, so a test of it holds there and says nothing of the others.
static bool may_be_only_at_the_start(const Event *clear, const Event *backward, const Pass *pass) {
  for (const Statement *inner = clear->statement; inner && inner->outer && !pass->number; inner = inner->outer) {
    const Statement *around = inner->outer;
    if (around->kind == STATEMENT_COMPOUND && around->path == inner->path &&
        !statement_within(backward->statement, around))
      return true;
  }
  return false;
}

// As where an engine lets the call act only if the pass before has stepped.
static bool is_rarer_in_later_passes(Trace *trace, const Event *clear) {
  if (!clear->pass || clear->pass->number || !guard_implies(trace->guards, clear->pass->path, clear->guard))
    return false;
  EACH_EVENT(later, trace, EVENT_CLEAR) {
    if (later->pass && later->pass->loop == clear->pass->loop && later->pass != clear->pass &&
        event_same_site(later, clear))
      return guard_depends(trace->guards, guard_simplify(trace->guards, later->guard, later->pass->path)) &
             DEPENDS_LOOP;
  }
  return false;
}

// Whatever a loop goes over, its passes are meant to add up if nothing looks at their gradients before the one step.
static void check_cleared_in_inner_loop(Trace *trace, Findings *out, const Cycle *cycle, const Event *backward) {
  const Pass *pass = backward->pass;
  if (!pass || pass->number != 1 || pass->outer != cycle->step->pass) return;
  // A function that nothing calls is there to be called for each step.
  if (!cycle->step->pass && !cycle->step->run) return;
  const Event *clear = NULL, *earlier = NULL;
  for (unsigned i = cycle->step->index; i-- && !earlier;) {
    const Event *event = trace->events.items[i];
    bool is_inside = event->pass && event->pass->loop == pass->loop;
    if (i > backward->index ? event->kind == EVENT_BACKWARD || (is_inside && event_may_use_gradients(event))
                            : event_may_use_gradients(event))
      return;
    if (event->kind == EVENT_CLEAR && event->pass == pass && i < backward->index && clears_all(cycle, event))
      clear = event;
    if (event->kind == EVENT_BACKWARD && i < backward->index) earlier = event;
  }
  if (!clear || !earlier || !event_same_site(earlier, backward) ||
      !guard_implies(trace->guards, backward->guard, clear->guard))
    return;
  Claim claim = {.paths = guard_and(trace->guards, backward->guard, cycle->step->guard), .at_most = SEVERITY_WARNING};
  Finding *finding = claim_report(trace, out, &claim, clear->place,
                                  "only the last pass of this loop reaches the step: the others are cleared");
  if (!finding) return;
  finding->label = "this throws away what has added up";
  finding->help = "clear the gradients before the loop";
  findings_note(out, finding, cycle->step->place, "one step for several passes");
}

static void check_cleared_in_each_pass(Trace *trace, Findings *out, const Cycle *cycle, const Event *backward) {
  Accumulation accumulation = accumulation_of(trace, backward, cycle->step);
  if (!accumulation.pass || !is_meant_to_accumulate(trace, cycle, backward, accumulation.passes)) {
    check_cleared_in_inner_loop(trace, out, cycle, backward);
    return;
  }
  Guard last = guard_and(trace->guards, backward->guard, cycle->step->guard);
  EACH_EVENT(clear, trace, EVENT_CLEAR) {
    if (clear->pass != backward->pass || clear->how || !clears_all(cycle, clear) || last == GUARD_NEVER) continue;
    bool precedes = clear->index < backward->index;
    if (!guard_implies(trace->guards, precedes ? last : backward->guard, clear->guard) ||
        (!precedes && clear->index < cycle->step->index))
      continue;
    if (follows_a_step(trace, cycle, clear) || may_be_only_at_the_start(clear, backward, accumulation.pass) ||
        is_rarer_in_later_passes(trace, clear))
      continue;
    Claim claim = claim_on(last);
    claim_assume_several(trace, &claim, accumulation.passes);
    Finding *finding = claim_report(trace, out, &claim, clear->place,
                                    "only the last of A accumulated passes reaches the step: the others are cleared");
    if (!finding) return;
    finding->label = "this throws away what has added up";
    finding->help = "clear the gradients right after the step, under the same condition";
    findings_note(out, finding, cycle->step->place, "one step for several passes");
    return;
  }
}

// By any function of the file, each of which has objects of its own.
static bool may_be_cleared_elsewhere(const Trace *trace, const Thing *optimizer) {
  EACH_EVENT(clear, trace, EVENT_CLEAR) {
    const Thing *cleared = clear->subject;
    if (!cleared || cleared->label == optimizer->label || !cleared->label ||
        !thing_named(cleared, NAMES_OPTIMIZER | NAMES_OPTION_OR_OPTIMIZER))
      return true;
  }
  return false;
}

static const struct Scope *outermost_scope(const Event *event) {
  const Statement *statement = event->statement;
  while (statement && statement->outer) statement = statement->outer;
  return statement ? statement->scope : NULL;
}

static bool makes_its_own_optimizer(const Trace *trace, const Event *step) {
  EACH_EVENT(made, trace, EVENT_OPTIMIZE) {
    if (made->subject == step->subject && outermost_scope(made) == outermost_scope(step)) return true;
  }
  return false;
}

// A function that nothing calls holds a whole step, from the forward pass on, and is there to be called for each.
static void check_lone_step(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *step = cycle->step, *backward = backward_for_step(trace, cycle);
  if (!step->run || step->pass) {
    findings_acquit(out, step->place);
    return;
  }
  if (!backward || !accumulates(backward) || !step->statement || step->subject->is_network ||
      !trace_origins(trace, backward->origins, EVENT_FORWARD, true).count ||
      may_be_cleared_elsewhere(trace, step->subject) || makes_its_own_optimizer(trace, step))
    return;
  Claim claim = claim_on(guard_and(trace->guards, backward->guard, step->guard));
  claim.is_presumed = true;
  claim.cause = step->place;
  claim_assume(trace, &claim, backward->place, "assuming that this runs for each step, and that no caller clears them");
  claim_lacks(trace, &claim, (Question){EFFECT_CLEAR, step->subject, .models = cycle_loss_models(trace, cycle)});
  Finding *finding = claim_report(trace, out, &claim, step->place, SUM_OF_ALL);
  if (!finding) return;
  finding->label = "nothing in this function clears the gradients";
  finding->help = "call this optimizer's `zero_grad()` before the backward pass";
}

static void check(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    if (cycle->previous) check_never_cleared(trace, out, cycle);
    check_cleared_too_early(trace, out, cycle);
    if (cycle->previous) zero_grad_check_left_by_another(trace, out, cycle);
    if (!cycle->previous) check_lone_step(trace, out, cycle);
    for (unsigned j = 0; j < i; j++)
      if (cycles->list.items[j].step == cycle->previous) check_skipped_step(trace, out, &cycles->list.items[j], cycle);
    for (unsigned j = 0; j < cycle->events.count; j++)
      if (accumulates(cycle->events.items[j])) check_cleared_in_each_pass(trace, out, cycle, cycle->events.items[j]);
  }
}

const Rule missing_zero_grad = {
    .name = "missing-zero-grad",
    .family = "gradient",
    .summary = "An optimizer steps on gradients that nobody cleared, or on none",
    .severity = SEVERITY_ERROR,
    .check = check,
};
