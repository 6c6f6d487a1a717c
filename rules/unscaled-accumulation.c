#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/cycle.h"

// Where an engine counts the passes, the loss has no way to their number but the setting.
static bool may_divide(const Thing *amount, int sign, const Thing *passes, bool by_engine) {
  if (sign > 0 && amount == passes) return false;
  const Thing *divisor = sign > 0 && amount->operation == '/' ? amount->operands[1] : amount;
  if ((sign < 0 || divisor != amount) && (divisor == passes || thing_named(divisor, NAMES_ACCUMULATION))) return true;
  Product product = product_of(amount);
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    // `len(x) // micro_batch_size` counts the pieces.
    if (base->role == ROLE_BATCH && sign * product.powers[i].halves < 0 && product.count > 1 && !by_engine &&
        !product_world(&product))
      return true;
    if (base->role == ROLE_WORLD || base->role == ROLE_BATCH) continue;
    if (by_engine && base != passes && !thing_named(base, NAMES_ACCUMULATION)) continue;
    if (!base->is_constant && (sign * product.powers[i].halves < 0 || base->depends != DEPENDS_CONFIG)) return true;
  }
  bool shrinks = amount->is_constant && (sign < 0 ? amount->constant > 1 : amount->constant < 1);
  return shrinks && (!passes || passes->is_constant || (amount->label && !by_engine));
}

// As in `(loss * mask).sum() / mask.sum()`. A total from anywhere else may be that of all the passes.
static bool counts_its_own_terms(const Entry *division) {
  Place total = division->amount->made_at, place = division->place;
  return division->kind == ENTRY_DIVIDE && division->amount->is_total && division->previous->kind == ENTRY_SUM &&
         total.source == place.source && total.span.start >= place.span.start && total.span.end <= place.span.end;
}

static bool is_a_mean(const Term *term, const Thing *passes, bool may_sum) {
  Factor factor = factor_of(term, NULL);
  // An unseen result is taken for a mean, unless it may be a divided loss that went through unseen code.
  bool is_unseen = !factor.reduction && factor.start->form == FORM_OPAQUE && !(passes && passes->divides_a_loss);
  return factor.is_mean || (is_unseen && !may_sum);
}

static bool is_undivided(const Term *term, const Thing *passes, bool by_engine) {
  if (factor_of(term, NULL).accumulation) return false;
  for (const Entry *entry = term->last; entry; entry = entry->previous) {
    bool scales = entry->kind == ENTRY_MULTIPLY || entry->kind == ENTRY_DIVIDE;
    if (scales && entry->form != FORM_SAMPLES && !counts_its_own_terms(entry) &&
        may_divide(entry->amount, entry->kind == ENTRY_MULTIPLY ? 1 : -1, passes, by_engine))
      return false;
  }
  return true;
}

static bool sums_means(Trace *trace, const Event *backward, Accumulation accumulation, bool by_engine) {
  // Each loss may cover the cached outputs of all the passes.
  Events forwards = trace_origins(trace, backward->origins, EVENT_FORWARD, false);
  bool may_sum = false;
  for (unsigned i = 0; i < forwards.count; i++) {
    if (!pass_within(forwards.items[i]->pass, accumulation.pass)) return false;
    may_sum |= forwards.items[i]->may_sum;
  }
  bool found = false;
  for (unsigned i = 0; backward->ledger && i < backward->ledger->count; i++) {
    const Term *term = &backward->ledger->terms[i];
    if (term->detached || !guard_meets(trace->guards, term->guard, backward->guard)) continue;
    // An engine's user cannot have meant a sum over the passes, so one mean among the terms tells.
    bool is_mean = is_a_mean(term, accumulation.passes, may_sum);
    if (!is_undivided(term, accumulation.passes, by_engine) || !(is_mean || by_engine)) return false;
    found |= is_mean;
  }
  return found;
}

// As under `if passes > 1`, whose link to the step a long path may have lost.
static bool is_divided_on_other_paths(Trace *trace, const Event *backward, const Thing *passes) {
  EACH_EVENT(twin, trace, EVENT_BACKWARD) {
    for (unsigned i = 0; twin->pass == backward->pass && twin->ledger && i < twin->ledger->count; i++)
      for (const Entry *entry = twin->ledger->terms[i].last; entry; entry = entry->previous)
        if (entry->kind == ENTRY_DIVIDE && entry->amount == passes && event_same_site(twin, backward)) return true;
  }
  return false;
}

// A clip by hand does not, and neither does the arithmetic within an optimizer's step.
static bool may_average(const Cycle *cycle, const Event *scale) {
  return scale->amount ? !(scale->amount->depends & DEPENDS_NORM) : !event_is_called_through(scale, cycle->step->place);
}

static bool is_made_up_for(Trace *trace, const Cycle *cycle, Accumulation accumulation) {
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *event = cycle->events.items[i];
    if (event->kind == EVENT_SCALE && may_average(cycle, event)) return true;
  }
  // A hook that is put on the parameters beforehand may scale their gradients.
  EACH_EVENT(hook, trace, EVENT_REDUCE) {
    if (hook->how == HOW_OTHER && hook->other && hook->index < cycle->step->index) return true;
  }
  EACH_EVENT(clear, trace, EVENT_CLEAR) {
    if (pass_within(clear->pass, accumulation.pass) && !guard_period(trace, clear->guard) &&
        guard_implies(trace->guards, cycle->step->guard, clear->guard) &&
        event_concerns(trace, clear, cycle->step->subject, cycle->models))
      return true;
  }
  EACH_EVENT(rate, trace, EVENT_RATE) {
    Product product = rate->amount && rate->subject == cycle->step->subject ? product_of(rate->amount) : (Product){0};
    for (unsigned i = 0; i < product.count; i++)
      if (product.powers[i].halves < 0 && (!accumulation.passes || product.powers[i].base == accumulation.passes))
        return true;
  }
  // An optimizer that clears the gradients out of sight may do anything else to them too.
  return !trace->of_kind[EVENT_CLEAR].count;
}

// An earlier loop may have trained with another optimizer.
static bool is_cleared_before_step(Trace *trace, const Cycle *cycle, const Event *backward) {
  for (unsigned i = 0; i < cycle->events.count; i++) {
    const Event *clear = cycle->events.items[i];
    if (clear->kind == EVENT_CLEAR && clear->index > backward->index &&
        guard_implies(trace->guards, cycle->step->guard, clear->guard))
      return true;
  }
  return false;
}

// Its own pass ends in a step of another optimizer, or its loop has steps and the cycle's stands in the next loop.
static bool is_for_another_step(Trace *trace, const Cycle *cycle, const Event *backward) {
  const Pass *later = cycle->step->pass;
  bool is_apart = later && backward->pass && later->loop != backward->pass->loop && !pass_within(backward->pass, later);
  EACH_EVENT(step, trace, EVENT_STEP) {
    if (step->pass != backward->pass || step->index < backward->index || pass_within(later, step->pass)) continue;
    if (is_apart ||
        (step->subject != cycle->step->subject && guard_implies(trace->guards, backward->guard, step->guard)))
      return true;
  }
  return false;
}

static bool is_divided_by_a_batch_size(const Event *backward) {
  for (const Entry *entry = backward->ledger && backward->ledger->count ? backward->ledger->terms[0].last : NULL; entry;
       entry = entry->previous) {
    bool scales = entry->kind == ENTRY_MULTIPLY || entry->kind == ENTRY_DIVIDE;
    Product product = scales ? product_of(entry->amount) : (Product){0};
    for (unsigned i = 0; i < product.count; i++)
      if ((product.powers[i].halves < 0) == (entry->kind == ENTRY_MULTIPLY) &&
          thing_named(product.powers[i].base, NAMES_BATCH_SIZE))
        return true;
  }
  return false;
}

// In a loop with no step over slices of a batch, another loss is weighted by its slice's share.
static bool is_beside_a_share(const Trace *trace, const Cycle *cycle, const Event *backward) {
  const Pass *pass = backward->pass;
  if (!pass || pass->outer != cycle->step->pass || !pass->loop->counted ||
      !(conventions_in(pass->loop->node) & NAMES_BATCH_SIZE))
    return false;
  EACH_EVENT(other, trace, EVENT_BACKWARD) {
    if (other->pass == pass && !event_same_site(other, backward) && is_divided_by_a_batch_size(other)) return true;
  }
  return false;
}

// Where the loss is reduced, or else where it was last worked on; or NULL.
static const Entry *last_entry_of(const Ledger *ledger) {
  for (unsigned i = 0; i < ledger->count; i++) {
    const Entry *reduction = factor_of(&ledger->terms[i], NULL).reduction;
    if (reduction) return reduction;
  }
  return ledger->terms[0].last;
}

// As in `loss + penalty / passes`.
static void check_terms(Trace *trace, Findings *out, const Event *backward, const Thing *passes) {
  const Entry *division = NULL;
  const Term *divided = NULL;
  for (unsigned i = 0; i < backward->ledger->count; i++)
    for (const Entry *entry = backward->ledger->terms[i].last; entry; entry = entry->previous)
      if (entry->kind == ENTRY_DIVIDE && entry->amount == passes && !backward->ledger->terms[i].detached)
        division = entry, divided = &backward->ledger->terms[i];
  for (unsigned i = 0; division && i < backward->ledger->count; i++) {
    const Term *term = &backward->ledger->terms[i];
    Factor factor = factor_of(term, NULL);
    if (term->detached || !factor.is_mean || !factor.reduction || !is_undivided(term, passes, false) ||
        !factor_of(divided, NULL).reduction ||
        place_same(factor.reduction->place, factor_of(divided, NULL).reduction->place) ||
        !guard_implies(trace->guards, guard_and(trace->guards, term->guard, backward->guard), divided->guard) ||
        !guard_implies(trace->guards, guard_and(trace->guards, divided->guard, backward->guard), term->guard))
      continue;
    Claim claim = claim_on(guard_and(trace->guards, term->guard, backward->guard));
    claim.cause = backward->place;
    Finding *finding = claim_report(trace, out, &claim, backward->place,
                                    "one term of this loss weighs A times too much, for A accumulated passes");
    if (!finding) continue;
    finding->label = "only a part of it is divided by the number of passes";
    finding->help = "divide the sum of all the terms";
    findings_note(out, finding, factor.reduction->place, "this term is not divided");
    findings_note(out, finding, division->place, "this one is");
  }
}

static void check_backward(Trace *trace, Findings *out, const Cycle *cycle, const Event *backward) {
  Accumulation accumulation = accumulation_of(trace, backward, cycle->step);
  // Whoever divides the loss of each piece of a batch afterwards meant the pieces to be averaged.
  bool is_late = backward->amount && !backward->amount->role && !(backward->amount->depends & DEPENDS_WORLD);
  if (!accumulation.pass && is_late && backward->depends & DEPENDS_PIECE &&
      !pass_within(cycle->step->pass, backward->pass))
    accumulation = (Accumulation){backward->amount, backward->pass};
  if (!accumulation.pass && is_beside_a_share(trace, cycle, backward)) accumulation.pass = backward->pass;
  bool by_engine = place_same(backward->place, cycle->step->place);
  if (accumulation.passes && backward->ledger) check_terms(trace, out, backward, accumulation.passes);
  if (!accumulation.pass || !sums_means(trace, backward, accumulation, by_engine) ||
      is_divided_on_other_paths(trace, backward, accumulation.passes) || is_made_up_for(trace, cycle, accumulation) ||
      is_cleared_before_step(trace, cycle, backward) || is_for_another_step(trace, cycle, backward))
    return;
  Claim claim = claim_on(backward->guard);
  claim_lacks(trace, &claim,
              (Question){EFFECT_SCALE, .after = cycle->previous, .before = cycle->step, .paths = GUARD_ALWAYS});
  const Thing *passes = accumulation.passes;
  // An engine makes the backward pass far from the user's loss, which many scripts may share.
  const Entry *mean = by_engine ? last_entry_of(backward->ledger) : NULL;
  if (by_engine && passes && !passes->is_constant)
    claim_assume(trace, &claim, backward->place, "assuming that this trains with more than 1 pass for each step");
  // Nothing shows how the users of a library's trainer set it up.
  if (by_engine && backward->run && !(passes && passes->is_constant)) claim.at_most = SEVERITY_ADVICE;
  if (mean) claim.cause = mean->place;
  Finding *finding =
      claim_report(trace, out, &claim, mean ? mean->place : backward->place,
                   passes && passes->is_constant
                       ? arena_format(out->arena, "each gradient is %g times too large: so many mean losses add up",
                                      passes->constant)
                       : "each gradient is A times too large, for A accumulated passes");
  if (!finding) return;
  finding->label = "nothing divides this loss by the number of passes";
  finding->help = "divide the loss by the number of passes for each step";
  findings_note(out, finding, cycle->step->place, "one step for several passes");
  Events forwards = mean ? trace_origins(trace, backward->origins, EVENT_FORWARD, true) : (Events){0};
  for (unsigned i = 0; i < forwards.count; i++) {
    const Event *forward = forwards.items[i];
    if (forward->outer || forward->entered_at.source == mean->place.source) continue;
    findings_note(out, finding, forward->entered_at, "the pass that this loss is for");
    break;
  }
  if (by_engine) finding->help = "divide by `num_items_in_batch`, or set `self.model_accepts_loss_kwargs = False`";
  if (is_late && backward->amount == passes) finding->label = "the loss is divided only after this backward pass";
  fix_accumulation((Repair){trace, out, finding}, backward, passes);
}

// An engine counts the calls of its `step`, and the program leaves out all but one in A of them.
static void check_counted_twice(Trace *trace, Findings *out, const Event *backward, const Event *step) {
  if (!backward->ledger || !backward->ledger->count || !step->subject->is_network) return;
  const Entry *division = factor_of(&backward->ledger->terms[0], NULL).accumulation;
  Accumulation accumulation = division ? accumulation_of(trace, backward, step) : (Accumulation){0};
  if (!accumulation.passes || !number_same(accumulation.passes, division->amount)) return;
  Finding *finding = report_on(trace, out, step->guard, step->place,
                               "each gradient is A times too large: the engine takes a step after A*A passes");
  if (!finding) return;
  finding->label = "the engine itself skips all but one in A of these calls";
  finding->help = "call its `step()` after every backward pass";
  findings_note(out, finding, backward->place, "it divides this loss by A");
}

static void check(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) {
    const Cycle *cycle = &cycles->list.items[i];
    for (unsigned j = 0; j < cycle->events.count; j++) {
      const Event *event = cycle->events.items[j];
      if (event->kind == EVENT_BACKWARD) check_counted_twice(trace, out, event, cycle->step);
      if (event->kind == EVENT_BACKWARD && event->how == HOW_ACCUMULATES &&
          guard_meets(trace->guards, event->guard, cycle->step->guard))
        check_backward(trace, out, cycle, event);
    }
  }
}

const Rule unscaled_accumulation = {
    .name = "unscaled-accumulation",
    .family = "gradient",
    .summary = "Mean losses are accumulated for one step, and nothing divides by their number",
    .severity = SEVERITY_WARNING,
    .check = check,
};
