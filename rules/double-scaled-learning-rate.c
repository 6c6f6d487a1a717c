#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/rate.h"

static Finding *report(Trace *trace, Findings *out, Guard paths, const Event *rate, const char *message) {
  const Thing *scaling = last_scaling(rate->amount);
  bool in_sight = scaling && scaling->made_at.source && !scaling->made_at.source->is_model;
  Finding *finding = report_on(trace, out, paths, in_sight ? scaling->made_at : rate->subject->made_at, message);
  if (!finding) return NULL;
  finding->label = "multiplied by the number of ranks, W";
  finding->help = "remove this multiplication";
  if (in_sight) fix_second_scaling((Repair){trace, out, finding}, scaling);
  for (unsigned i = 0; scaling && i < 2; i++) {
    const Thing *earlier = last_scaling(scaling->operands[i]);
    if (earlier) findings_note(out, finding, earlier->made_at, "it is multiplied by W here already");
  }
  return finding;
}

static bool is_summed(const Update *update) {
  return update->factor.world_known && update->factor.world > 0 && update->factor.divisor == DIVISOR_NONE;
}

static void check_rate(Trace *trace, Findings *out, const Window *window, const Event *rate) {
  Growth growth = number_growth(rate->amount);
  if (!growth.known || growth.halves <= 0) return;
  Guard guard = guard_and(trace->guards, window->guard, rate->guard);
  const Event *draw = NULL;
  Growth batch = batch_growth(trace, window, guard, &draw);
  const Update *update = growing_update(trace, window, guard);
  const char *size = factor_text(out->arena, growth.halves, 0);
  if (growth.halves > WHOLE) {
    report(trace, out, guard, rate, arena_format(out->arena, "the learning rate grows as %s, for W ranks", size));
  } else if (batch.known && batch.halves == 0) {
    Finding *finding = report(
        trace, out, guard, rate,
        arena_format(out->arena, "the learning rate grows as %s, for W ranks, but the global batch is fixed", size));
    if (finding) findings_note(out, finding, draw->subject->made_at, "each rank gets 1/W of a fixed batch");
  } else if (update) {
    Finding *finding =
        report(trace, out, guard_and(trace->guards, guard, update_paths_where(trace, update, is_summed)), rate,
               "the learning rate is scaled for W ranks, but the gradients are summed over them already");
    if (!finding) return;
    findings_note(out, finding, update->summed ? update->summed->place : window->step->place, "the sum over ranks");
    // Another rule repairs such a sum, and both repairs together would leave the step W times too small.
    if (update->factor.is_mean || update->averaged_again || trace->of_kind[EVENT_WEIGH].count) finding->fix = NULL;
  }
}

static void check(Trace *trace, Findings *out) {
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->windows.count; i++) {
    const Window *window = updates->windows.items[i];
    for (unsigned j = 0; j < window->rates.count; j++) check_rate(trace, out, window, window->rates.items[j]);
  }
}

const Rule double_scaled_learning_rate = {
    .name = "double-scaled-learning-rate",
    .family = "rate",
    .summary = "The learning rate is scaled for the number of ranks twice",
    .severity = SEVERITY_WARNING,
    .check = check,
};
