#include "rules/fixes.h"
#include "rules/rules.h"
#include "trace/update.h"

static bool is_divided_by_world(const Update *update) {
  const Factor *factor = &update->factor;
  return factor->world_known && factor->world < 0 && factor->batch <= 0 && factor->world_division;
}

static bool is_divided_by_batch(const Update *update) {
  const Factor *factor = &update->factor;
  return factor->batch < 0 && factor->batch_sure && factor->batch_division && !factor->multiplied_by_unknown;
}

static bool is_divided_by_axis(const Update *update) { return update->factor.axis_division != NULL; }

static bool is_summed_again(const Update *update) {
  return update->summed && update->summed == update->averaged_again && update->factor.world_known &&
         update->factor.world > 0 && update->factor.divisor == DIVISOR_NONE;
}

static bool is_averaged_twice(const Update *update) {
  return update->averaged_again && update->factor.world_known && update->factor.world == 0;
}

static Finding *report(Findings *out, const Update *update, Place place, const char *factor) {
  Finding *finding = findings_add(out, place, arena_format(out->arena, "each gradient is only %s", factor));
  if (!step_is_plain_descent(update->window->step)) finding->severity = SEVERITY_WARNING;
  finding->help = "remove the second division";
  return finding;
}

static void report_division(Trace *trace, Findings *out, const Update *update, bool by_batch) {
  const Factor *factor = &update->factor;
  const char *size = factor_text(out->arena, factor->world_known ? factor->world : 0, by_batch ? factor->batch : 0);
  const char *legend = by_batch ? "W ranks of b samples" : "W ranks";
  const Entry *division = by_batch ? factor->batch_division : factor->world_division;
  Finding *finding =
      report(out, update, division->place, arena_format(out->arena, "%s of its size, for %s", size, legend));
  finding->label = by_batch ? "a mean is divided by the batch size" : "divided by the number of ranks";
  if (factor->reduction) findings_note(out, finding, factor->reduction->place, "the batch is reduced here");
  fix_second_division((Repair){trace, out, finding}, update, division);
  if (by_batch) return;
  if (update->averaged)
    findings_note(out, finding, update->averaged->place, "the ranks' gradients are averaged here already");
  if (factor->rank_sum)
    findings_note(out, finding, factor->rank_sum->place, "autograd does not see this sum, so it undoes nothing");
}

static void check_update(Trace *trace, Findings *out, const Update *update) {
  if (update_is_surely(trace, update, is_divided_by_batch)) {
    report_division(trace, out, update, true);
  } else if (update_is_surely(trace, update, is_divided_by_world)) {
    report_division(trace, out, update, false);
  } else if (update_is_surely(trace, update, is_divided_by_axis)) {
    Finding *finding =
        report(out, update, update->factor.axis_division->place, "1/k of its size, for a last axis of k");
    finding->label = "divided by a size that includes the last axis";
    findings_note(out, finding, update->factor.start->place, "this loss has averaged the last axis already");
  } else if (update_is_surely(trace, update, is_summed_again)) {
    Finding *finding = findings_add(out, update->summed->place, "each gradient is W times too large, for W ranks");
    if (!step_is_plain_descent(update->window->step)) finding->severity = SEVERITY_WARNING;
    finding->label = "averaged gradients are summed over ranks";
    finding->help = "remove this reduction";
    fix_second_sum((Repair){trace, out, finding}, update->summed);
    findings_note(out, finding, update->averaged->place, "they are averaged here already");
  } else if (update_is_surely(trace, update, is_averaged_twice)) {
    Finding *finding =
        findings_add(out, update->averaged_again->place, "the gradients are averaged twice, which wastes time");
    finding->severity = SEVERITY_ADVICE;
    finding->help = "remove one of the two reductions";
    findings_note(out, finding, update->averaged->place, "they are averaged here already");
  }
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
  Finding *finding = findings_add(out, combine->place, "the reduced loss is only 1/W of its size, for W replicas");
  finding->severity = SEVERITY_WARNING;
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
static bool accumulates_by_hand(Trace *trace) {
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
    if (!division || !trace_is_feasible(trace, guard_and(trace->guards, term->guard, backward->guard))) continue;
    if (!number_same(division->amount, factor.accumulation->amount) && accumulates_by_hand(trace)) continue;
    Finding *finding =
        findings_add(out, division->place, "each gradient is only 1/A of its size, for A accumulated passes");
    EACH_EVENT(step, trace, EVENT_STEP) {
      if (!step_is_plain_descent(step)) finding->severity = SEVERITY_WARNING;
    }
    finding->label = "divided by the number of passes";
    finding->help = "remove this division";
    findings_note(out, finding, factor.accumulation->place, "the framework divides by it as well");
    fix_second_accumulation((Repair){trace, out, finding}, division);
  }
}

static void check(Trace *trace, Findings *out) {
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
    .summary = "A mean is divided again",
    .severity = SEVERITY_ERROR,
    .check = check,
};
