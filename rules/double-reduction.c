#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/update.h"

// The job's size counts the ranks that share one batch as well, and no sum over the replicas makes up for those.
static bool is_divided_by_peers(const Factor *factor) {
  for (unsigned axis = 0; axis < MOST_AXES; axis++)
    if (axis_power(&factor->axes, axis) < 0 &&
        conventions_of(factor->axes.mesh->names[axis]) & (NAMES_TENSOR_AXIS | NAMES_PIPELINE_AXIS))
      return !factor_ranks(factor);
  return false;
}

static bool is_divided_by_world(const Update *update) {
  const Factor *factor = &update->factor;
  // A number that we do not know is sooner the size of one axis than W.
  bool is_small = factor->world < 0 ||
                  (!factor->multiplied_by_unknown && (factor_ranks(factor) < 0 || is_divided_by_peers(factor)));
  return factor->world_known && is_small && factor->batch <= 0 && factor->world_division;
}

static bool is_divided_by_batch(const Update *update) {
  const Factor *factor = &update->factor;
  return factor->batch < 0 && factor->batch_sure && factor->batch_division && !factor->multiplied_by_unknown;
}

static bool is_divided_by_axis(const Update *update) { return update->factor.axis_division != NULL; }

static bool is_summed_again(const Update *update) {
  return update->summed && update->summed == update->averaged_again && update->factor.world_known &&
         factor_ranks(&update->factor) > 0 && update->factor.divisor == DIVISOR_NONE;
}

static bool is_averaged_twice(const Update *update) {
  return update->averaged_again && update->factor.world_known && update->factor.world == 0 &&
         !factor_has_axes(&update->factor);
}

static Finding *report(Trace *trace, Findings *out, const Update *update, bool (*is_wrong)(const Update *), Place place,
                       const char *message) {
  Claim claim = claim_on_step(update_paths_where(trace, update, is_wrong), update->window->step);
  if (update->factor.start && update->factor.start->presumed)
    claim_assume(trace, &claim, update->factor.start->place, "assuming that this loss is not multiplied by W");
  if (is_wrong == is_averaged_twice) claim.at_most = SEVERITY_ADVICE;
  // The model's own axes may well have one rank each.
  if (is_wrong == is_divided_by_world && is_divided_by_peers(&update->factor)) claim.at_most = SEVERITY_WARNING;
  return claim_report(trace, out, &claim, place, message);
}

static bool check_division(Trace *trace, Findings *out, const Update *update, bool by_batch) {
  const Factor *factor = &update->factor;
  bool (*is_wrong)(const Update *) = by_batch ? is_divided_by_batch : is_divided_by_world;
  if (!is_wrong(update)) return false;
  const char *size =
      factor_axes_text(out->arena, factor->world_known ? factor : &(Factor){0}, by_batch ? factor->batch : 0);
  const char *legend = by_batch ? "W ranks of b samples" : factor_legend(factor);
  const Entry *division = by_batch ? factor->batch_division : factor->world_division;
  Finding *finding = report(trace, out, update, is_wrong, division->place,
                            arena_format(out->arena, "each gradient is only %s of its size, for %s", size, legend));
  if (!finding) return false;
  finding->label = by_batch ? "a mean is divided by the batch size" : "divided by the number of ranks";
  bool is_count = !by_batch && division->amount && division->amount->depends & DEPENDS_DATA;
  finding->help =
      is_count ? "this counts over all ranks, so multiply the loss by their number" : "remove the second division";
  bool is_by_axis = !by_batch && !factor->world;
  if (is_by_axis) finding->help = "divide by the size of each group that sums the gradients, and by no other";
  // A helper divides by whatever its caller has worked out.
  if (division->amount && division->amount->operands[0] && division->amount->made_at.source != division->place.source)
    findings_note(out, finding, division->amount->made_at, "the factor comes from here");
  if (factor->reduction) findings_note(out, finding, factor->reduction->place, "the batch is reduced here");
  if (!is_by_axis) fix_second_division((Repair){trace, out, finding}, update, division);
  if (!by_batch && update->averaged && !is_divided_by_peers(factor))
    findings_note(out, finding, update->averaged->place, "the ranks' gradients are averaged here already");
  if (!by_batch && factor->rank_sum)
    findings_note(out, finding, factor->rank_sum->place, "autograd does not see this sum, so it undoes nothing");
  return true;
}

static bool check_axis(Trace *trace, Findings *out, const Update *update) {
  if (!is_divided_by_axis(update)) return false;
  Finding *finding = report(trace, out, update, is_divided_by_axis, update->factor.axis_division->place,
                            "each gradient is only 1/k of its size, for a last axis of k");
  if (!finding) return false;
  finding->label = "divided by a size that includes the last axis";
  findings_note(out, finding, update->factor.start->place, "this loss has averaged the last axis already");
  fix_axis_division((Repair){trace, out, finding}, update->factor.axis_division);
  return true;
}

// Under FSDP each rank holds the gradients of other weights.
static bool check_shards_averaged(Trace *trace, Findings *out, const Update *update) {
  EACH_EVENT(wrap, trace, EVENT_WRAP) {
    if (wrap->how != HOW_SHARDED || !trace_is_on_xla(trace) ||
        !thing_related(wrap->subject, update->averaged->subject) ||
        !guard_implies(trace->guards, update->averaged_again->guard, wrap->guard))
      continue;
    Finding *finding =
        report_on(trace, out, update->averaged_again->guard, update->averaged_again->place,
                  "the gradients of different shards are averaged, so each weight steps on those of others");
    if (!finding) return true;
    finding->help = "step with a plain `optimizer.step()`";
    findings_note(out, finding, wrap->place, "the model is sharded here");
    return true;
  }
  return false;
}

static void check_second_reduction(Trace *trace, Findings *out, const Update *update) {
  if (!update->averaged_again || check_shards_averaged(trace, out, update)) return;
  bool sums = is_summed_again(update);
  const Factor *factor = &update->factor;
  const char *size = factor_axes_text(out->arena, factor, 0);
  Finding *finding =
      report(trace, out, update, sums ? is_summed_again : is_averaged_twice, update->averaged_again->place,
             sums ? arena_format(out->arena, "each gradient is %s times too large, for %s", size, factor_legend(factor))
                  : "the gradients are averaged twice, which wastes time");
  if (!finding) return;
  finding->label = sums ? "averaged gradients are summed over ranks" : NULL;
  finding->help = sums ? "remove this reduction" : "remove one of the two reductions";
  if (sums && !update->is_reduced_in_parts) fix_second_sum((Repair){trace, out, finding}, update->summed);
  findings_note(out, finding, update->averaged->place, "they are averaged here already");
}

static void check_update(Trace *trace, Findings *out, const Update *update) {
  if (!check_division(trace, out, update, true) && !check_division(trace, out, update, false) &&
      !check_axis(trace, out, update))
    check_second_reduction(trace, out, update);
}

// Shares of a global mean add up to that mean.
static void check_combined(Trace *trace, Findings *out, const Event *combine) {
  const Thing *batch = trace_batch(trace, combine->origins);
  Guard guard = guard_and(trace->guards, combine->guard, trace_world(trace, combine->run));
  const Entry *division = NULL;
  for (unsigned i = 0; i < combine->ledger->count; i++) {
    if (!guard_meets(trace->guards, guard, combine->ledger->terms[i].guard)) continue;
    Factor factor = factor_of(&combine->ledger->terms[i], batch);
    if (!factor.world_known || factor.world >= 0 || factor.batch || factor.rank_sum) return;
    division = factor.world_division;
  }
  if (!division) return;
  Claim claim = {.paths = guard, .at_most = SEVERITY_WARNING};
  Finding *finding =
      claim_report(trace, out, &claim, combine->place, "the reduced loss is only 1/W of its size, for W replicas");
  if (!finding) return;
  finding->label = "a mean over replicas";
  finding->help = "reduce with a sum";
  fix_mean_of_shares((Repair){trace, out, finding}, combine);
  findings_note(out, finding, division->place, "each replica's loss is already its share of the global mean");
}

static bool is_count_of_passes(const Thing *number, const Thing *passes) {
  Product product = product_of(number);
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    if (product.powers[i].halves > 0 &&
        (base == passes || thing_named(base, NAMES_ACCUMULATION) || (base->label && number_same(base, passes))))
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
    Finding *finding = claim_report(trace, out, &claim, division->place,
                                    "each gradient is only 1/A of its size, for A accumulated passes");
    if (!finding) continue;
    finding->label = "divided by the number of passes";
    finding->help = "remove this division";
    findings_note(out, finding, factor.accumulation->place, "the framework divides by it as well");
    fix_second_accumulation((Repair){trace, out, finding}, division);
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

static void check(Trace *trace, Findings *out) {
  const struct Cycles *cycles = trace_cycles(trace);
  for (unsigned i = 0; i < cycles->list.count; i++) check_never_accumulated(trace, out, &cycles->list.items[i]);
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->list.count; i++) check_update(trace, out, &updates->list.items[i]);
  EACH_EVENT(backward, trace, EVENT_BACKWARD) {
    if (backward->ledger) check_accumulated(trace, out, backward);
  }
  EACH_EVENT(combine, trace, EVENT_COMBINE) {
    if (combine->ledger && combine->how == HOW_MEAN) check_combined(trace, out, combine);
  }
}

const Rule double_reduction = {
    .name = "double-reduction",
    .family = "gradient",
    .summary = "A mean is divided again",
    .severity = SEVERITY_ERROR,
    .check = check,
};
