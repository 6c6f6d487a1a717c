#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/update.h"

static bool rate_may_divide(const Window *window) {
  for (unsigned i = 0; i < window->rates.count; i++) {
    Product rate = product_of(window->rates.items[i]->amount);
    if (product_world(&rate) < 0 || product_hides_world(&rate)) return true;
    for (unsigned j = 0; j < rate.count; j++)
      if (rate.powers[j].base->spread && rate.powers[j].halves < 0) return true;
  }
  return false;
}

static bool is_penalty(const Update *update) { return update->factor.start->form == FORM_PENALTY; }

static bool is_too_large(const Update *update) {
  const Factor *factor = &update->factor;
  return factor->world_known && factor_ranks(factor) > 0 && !update->averaged_again &&
         factor->divisor != DIVISOR_UNKNOWN && (factor->is_mean || (is_penalty(update) && !factor->batch));
}

// Beside a summed loss, or one whose scale we do not know, a penalty has no right size.
static bool stands_beside_a_mean(const struct Updates *updates, const Update *penalty) {
  bool found = false;
  for (unsigned i = 0; i < updates->list.count; i++) {
    const Update *other = &updates->list.items[i];
    if (other->backward != penalty->backward || is_penalty(other)) continue;
    if (!other->factor.is_mean || factor_ranks(&other->factor) > 0) return false;
    found = true;
  }
  return found;
}

static void report_step(Trace *trace, Findings *out, const Update *update, Claim claim) {
  const Factor *factor = &update->factor;
  const Event *step = update->window->step;
  const char *size = factor_axes_text(out->arena, factor, 0);
  bool has_axes = factor_has_axes(factor);
  const Entry *meant = factor->world_multiplication;
  Finding *finding;
  if (meant) {
    claim.at_most = SEVERITY_ADVICE;
    finding = claim_report(trace, out, &claim, meant->place,
                           arena_format(out->arena, "each gradient is %s times that of the global mean", size));
    if (!finding) return;
    finding->label = "a mean is multiplied by the number of ranks, W";
    finding->help = "if the aim is a larger step, scale the learning rate instead";
    return;
  }
  if (is_penalty(update)) {
    finding = claim_report(trace, out, &claim, factor->start->place,
                           has_axes ? arena_format(out->arena, "this regularisation term counts %s times", size)
                                    : "this regularisation term counts W times, for W replicas");
    if (!finding) return;
    finding->label = "every replica adds all of it";
    finding->help = "divide it by W, as `tf.nn.scale_regularization_loss` does";
  } else {
    finding = claim_report(
        trace, out, &claim, factor->reduction->place,
        arena_format(out->arena, "each gradient is %s times too large, for %s", size, factor_legend(factor)));
    if (!finding) return;
    finding->label = factor->reduction->remark ? factor->reduction->remark : "a mean over this rank's batch";
    finding->help = has_axes         ? "divide by the size of each group that sums the gradients"
                    : update->summed ? "divide the summed gradients by the world size"
                                     : "divide it by W, as `tf.nn.compute_average_loss` does for one loss per sample";
    if (factor->batch_division)
      findings_note(out, finding, factor->batch_division->place, "this is one rank's batch size");
  }
  findings_note(out, finding, update->summed ? update->summed->place : step->place,
                "the ranks' gradients are summed here");
  if (!has_axes && !update->is_reduced_in_parts) fix_summed_means((Repair){trace, out, finding}, update);
}

static bool is_shown_too_large(const Factor *factor) {
  return factor->rank_sum && factor->is_mean && factor->batch_sure && factor->world_known && factor->world == 0 &&
         !factor_has_axes(factor) && factor->divisor == DIVISOR_NONE;
}

// Where some path shows it divided, the paths are more likely linked than the program wrong.
static bool is_ever_shown_right(Trace *trace, const Event *show, const Entry *sum) {
  EACH_EVENT(other, trace, EVENT_SHOW) {
    for (unsigned i = 0; place_same(other->place, show->place) && i < other->ledger->count; i++) {
      Factor factor = factor_of(&other->ledger->terms[i], NULL);
      if (factor.rank_sum && place_same(factor.rank_sum->place, sum->place) && !is_shown_too_large(&factor))
        return true;
    }
  }
  return false;
}

static void check_shown(Trace *trace, Findings *out, const Event *show) {
  for (unsigned i = 0; i < show->ledger->count; i++) {
    const Term *term = &show->ledger->terms[i];
    Factor factor = factor_of(term, trace_batch(trace, show->origins));
    if (!is_shown_too_large(&factor) || is_ever_shown_right(trace, show, factor.rank_sum)) continue;
    Claim claim = {.paths = guard_and(trace->guards, show->guard, term->guard), .at_most = SEVERITY_WARNING};
    Finding *finding =
        claim_report(trace, out, &claim, factor.rank_sum->place, "the logged value is W times the mean, for W ranks");
    if (!finding) continue;
    finding->label = "the ranks' means are summed";
    finding->help = "divide the sum by the world size, or reduce with an average";
    findings_note(out, finding, factor.reduction->place, "a mean over this rank's batch");
    findings_note(out, finding, show->place, "shown here");
    fix_logged_sum((Repair){trace, out, finding}, factor.rank_sum);
  }
}

static void check(Trace *trace, Findings *out) {
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->list.count; i++) {
    const Update *update = &updates->list.items[i];
    const Window *window = update->window;
    Claim claim = claim_on_step(update_paths_where(trace, update, is_too_large), window->step);
    if (claim.paths == GUARD_NEVER || rate_may_divide(window)) continue;
    Question scaled = question_about(window, EFFECT_SCALE);
    if (update->backward != window->step) scaled.after = update->backward;
    claim_lacks(trace, &claim, scaled);
    if (!is_penalty(update) || stands_beside_a_mean(updates, update)) report_step(trace, out, update, claim);
  }
  EACH_EVENT(show, trace, EVENT_SHOW) check_shown(trace, out, show);
}

const Rule missing_global_average = {
    .name = "missing-global-average",
    .family = "gradient",
    .summary = "Means are summed over ranks and never divided",
    .severity = SEVERITY_ERROR,
    .check = check,
};
