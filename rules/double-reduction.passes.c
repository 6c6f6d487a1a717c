#include "rules/double-reduction.h"
#include "rules/fixes.h"
#include "trace/cycle.h"

static const char ONE_OF_A[] = "each gradient is only 1/A of its size, for A accumulated passes";

static bool is_count_of_passes(const Thing *number, const Thing *passes) {
  Product product = product_of(number);
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    if (product.powers[i].halves <= 0) continue;
    if (thing_named(base, NAMES_ACCUMULATION) ||
        (passes && (base == passes || (base->label && number_same(base, passes)))))
      return !base->is_constant || base->constant > 1;
  }
  return false;
}

// The program's own division by the number of passes, if nothing undoes it; or NULL.
static const Entry *division_by_passes(const Entry *accumulation) {
  for (const Entry *entry = accumulation->previous; entry; entry = entry->previous)
    if (entry->amount && entry->kind != ENTRY_AXIS_MEAN && is_count_of_passes(entry->amount, accumulation->amount))
      return entry->kind == ENTRY_DIVIDE ? entry : NULL;
  return NULL;
}

// Then the framework's own setting, if we do not know it, is probably 1.
static bool accumulates_by_hand(Trace *trace, const Thing *passes) {
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    for (const Pass *pass = backward->pass; pass; pass = pass->outer)
      if (number_same(pass->loop->count, passes)) return true;
  }
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (guard_period(trace, step->guard)) return true;
  }
  return false;
}

static void check_accumulated(Trace *trace, Findings *out, const Event *backward) {
  for (unsigned i = 0; i < backward->ledger->count; i++) {
    const Term *term = &backward->ledger->terms[i];
    Factor factor = factor_of(term, NULL);
    const Entry *division = factor.accumulation && !term->detached ? division_by_passes(factor.accumulation) : NULL;
    if (!division) continue;
    const Thing *own = factor.accumulation->amount;
    if (!number_same(division->amount, own) && !own->is_constant && accumulates_by_hand(trace, division->amount))
      continue;
    Claim claim = claim_on(guard_and(trace->guards, term->guard, backward->guard));
    EACH_EVENT(step, trace, EVENT_STEP) {
      if (!step_is_plain_descent(step)) claim.at_most = SEVERITY_WARNING;
    }
    Finding *finding = claim_report(trace, out, &claim, division->place, ONE_OF_A);
    if (!finding) continue;
    finding->label = "divided by the number of passes";
    finding->help = "remove this division";
    findings_note(out, finding, factor.accumulation->place, "the framework divides by it as well");
    fix_second_accumulation((Repair){trace, out, finding}, division);
  }
}

// The last of the program's own divisions by a number that is named for accumulation; or NULL.
static const Entry *own_division(const Term *term) {
  for (const Entry *entry = term->last; entry; entry = entry->previous)
    if (entry->amount && entry->kind != ENTRY_AXIS_MEAN && thing_named(entry->amount, NAMES_ACCUMULATION))
      return entry->kind == ENTRY_DIVIDE && entry->form != FORM_SAMPLES && is_count_of_passes(entry->amount, NULL)
                 ? entry
                 : NULL;
  return NULL;
}

static void check_divided_twice(Trace *trace, Findings *out, const Event *backward) {
  for (unsigned i = 0; i < backward->ledger->count; i++) {
    const Term *term = &backward->ledger->terms[i];
    const Entry *second = term->detached ? NULL : own_division(term);
    const Entry *first = second ? division_by_passes(second) : NULL;
    if (!first || first->amount != second->amount || place_same(first->place, second->place)) continue;
    Claim claim = {.paths = guard_and(trace->guards, term->guard, backward->guard), .at_most = SEVERITY_WARNING};
    claim.cause = second->place;
    Finding *finding = claim_report(trace, out, &claim, second->place, ONE_OF_A);
    if (!finding) continue;
    finding->label = "divided by the number of passes";
    finding->help = "remove one of the two divisions";
    findings_note(out, finding, first->place, "it is divided by that here already");
  }
}

// The framework divides by the number of passes, and leaves it to the program to let them add up.
static void check_never_accumulated(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *step = cycle->step, *backward = NULL;
  if (!cycle->previous || !step->pass || !step->subject->constructed || step->subject->is_network ||
      place_same(step->place, step->pass->loop->place))
    return;
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind != EVENT_BACKWARD) continue;
    if (event->pass != step->pass || !guard_implies(trace->guards, event->guard, step->guard)) return;
    backward = event;
  }
  const Entry *division = backward && backward->ledger && backward->ledger->count
                              ? factor_of(&backward->ledger->terms[0], NULL).accumulation
                              : NULL;
  if (!division || backward->how != HOW_ACCUMULATES || guard_period(trace, step->guard)) return;
  for (unsigned i = 0; i < backward->ledger->count; i++)
    if (factor_of(&backward->ledger->terms[i], NULL).multiplied_by_unknown) return;
  Claim claim = {.paths = backward->guard, .at_most = SEVERITY_WARNING, .cause = backward->place};
  const Datum *preset = division->amount->preset;
  if (!division->amount->is_constant && !(preset && preset->kind == DATUM_NUMBER)) return;
  claim_assume_several(trace, &claim, division->amount);
  claim_lacks(trace, &claim, (Question){EFFECT_REBUILD, step->subject, .before = step, .paths = step->guard});
  Finding *finding =
      claim_report(trace, out, &claim, backward->place,
                   "each gradient is only 1/A of its size: A passes are meant to add up, but each one steps");
  if (!finding) return;
  finding->label = "the framework divides this loss by the number of passes";
  finding->help = "prepare the optimizer, and run each pass within `accelerator.accumulate(model)`";
  findings_note(out, finding, step->place, "this runs for every batch");
}

// The loss is divided by A, but only one pass in A goes on to the backward pass, and no loss is kept for it.
static void check_one_backward_in_a_period(Trace *trace, Findings *out, const Cycle *cycle) {
  const Event *step = cycle->step, *backward = NULL;
  for (unsigned i = 0; i < cycle->events.count; i++) {
    if (cycle->events.items[i]->kind != EVENT_BACKWARD) continue;
    if (backward) return;
    backward = cycle->events.items[i];
  }
  if (!cycle->previous || !backward || !backward->ledger || !backward->ledger->count || backward->pass != step->pass ||
      backward->guard != step->guard)
    return;
  const Entry *division = own_division(&backward->ledger->terms[0]);
  if (!division ||
      !number_same(division->amount, guard_period(trace, guard_simplify(trace->guards, step->guard, step->pass->path))))
    return;
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, true);
  for (unsigned i = 0; i < forwards.count; i++)
    if (forwards.items[i]->pass != step->pass || guard_implies(trace->guards, forwards.items[i]->guard, step->guard))
      return;
  Claim claim = {.paths = step->guard, .at_most = SEVERITY_WARNING, .cause = backward->place};
  claim_assume_several(trace, &claim, division->amount);
  if (!forwards.count) return;
  claim_lacks(
      trace, &claim,
      (Question){EFFECT_BACKWARD, .result = forwards.items[0], .after = forwards.items[0], .paths = GUARD_ALWAYS});
  Finding *finding =
      claim_report(trace, out, &claim, backward->place,
                   "each gradient is only 1/A of its size: of A passes, only the last is differentiated");
  if (!finding) return;
  finding->label = "this stands under the test for the step";
  finding->help = "run the backward pass for every batch";
  findings_note(out, finding, division->place, "the loss is divided as if they added up");
}

void double_reduction_check_passes(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    check_never_accumulated(trace, out, &cycles->list.items[i]);
    check_one_backward_in_a_period(trace, out, &cycles->list.items[i]);
  }
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (!backward->ledger) continue;
    check_accumulated(trace, out, backward);
    check_divided_twice(trace, out, backward);
  }
}
