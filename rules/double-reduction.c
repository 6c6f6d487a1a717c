#include "rules/double-reduction.h"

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

static void check(Trace *trace, Findings *out) {
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->list.count; i++) check_update(trace, out, &updates->list.items[i]);
  double_reduction_check_passes(trace, out);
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
