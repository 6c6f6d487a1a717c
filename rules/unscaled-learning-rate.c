#include "rules/claim.h"
#include "rules/fixes.h"
#include "trace/rate.h"

// Looks at the steps from that of `since` on, or at all of them where it is NULL.
static bool some_rate_depends_on_world(Trace *trace, Guard guard, const Event *since) {
  EACH_EVENT(rate, trace, EVENT_RATE) {
    if (!rate->amount || !guard_meets(trace->guards, guard, rate->guard)) continue;
    if (since && rate->index < since->index && rate->pass != since->pass) continue;
    Growth growth = number_growth(rate->amount);
    if (!growth.known || growth.halves) return true;
  }
  return false;
}

// A rate that grows with the batch size has that factor in common with many a count.
static bool may_be_a_rate(const Thing *number) {
  Product product = product_of(number);
  for (unsigned i = 0; i < product.count; i++) {
    const Thing *base = product.powers[i].base;
    if (base->is_constant ? base->constant < 1 : base->role != ROLE_WORLD && !thing_named(base, NAMES_BATCH))
      return true;
  }
  return thing_named(number, NAMES_RATE);
}

// A scaled rate that the program computes and that reaches nothing; or NULL.
static const Event *lost_scaling(Trace *trace, const Event *rate, Guard guard) {
  EACH_EVENT(product, trace, EVENT_PRODUCT) {
    if (!event_precedes(product, rate) || !guard_meets(trace->guards, guard, product->guard) ||
        !number_is_scaled_from(product->amount, rate->amount) || !may_be_a_rate(product->amount))
      continue;
    // The scaled rate may serve until a scheduler writes the old one back.
    const Event *since = rate->how == HOW_SCHEDULED ? rate : NULL;
    if (!some_rate_depends_on_world(trace, product->guard, since)) return product;
  }
  return NULL;
}

static const char *advice_for(const Event *step) {
  return step_is_plain_descent(step) ? "multiply it by W, with a warm-up, or divide the batch size by W"
                                     : "with Adam, multiplying by W can train worse: try its square root and a "
                                       "warm-up, or divide the batch size by W";
}

static void check_policy(Trace *trace, Findings *out, const Claim *claim, const Window *window, const Event *rate,
                         Growth growth, LrScaling policy) {
  int wanted = policy == LR_SCALING_LINEAR ? WHOLE : WHOLE / 2;
  if (growth.halves == wanted || growth.halves > WHOLE) return;
  const char *size = factor_text(out->arena, wanted, 0);
  Finding *finding = claim_report(
      trace, out, claim, rate->subject->made_at,
      arena_format(out->arena, "the learning rate does not grow as %s, for W ranks, as `lr-scaling` asks", size));
  if (!finding) return;
  finding->help = arena_format(out->arena, "multiply the rate for one rank by %s", size);
  if (!growth.halves) fix_rate_policy((Repair){trace, out, finding}, window, rate, wanted);
}

static void check_rate(Trace *trace, Findings *out, const Window *window, const Event *rate, LrScaling policy) {
  Growth growth = number_growth(rate->amount);
  if (!growth.known) return;
  Guard guard = guard_and(trace->guards, window->guard, rate->guard);
  const Event *lost = growth.halves ? NULL : lost_scaling(trace, rate, guard);
  if (!lost && policy == LR_SCALING_UNSET && (!rate->amount->is_constant || growth.halves)) return;
  Claim claim = claim_on(guard);
  claim_lacks(trace, &claim, (Question){EFFECT_RATE, rate->subject, .before = rate, .paths = GUARD_ALWAYS});
  if (lost) {
    claim_lacks(trace, &claim, (Question){EFFECT_RATE, .result = rate, .paths = GUARD_ALWAYS});
    Finding *finding = claim_report(trace, out, &claim, lost->amount->made_at,
                                    "the optimizer does not keep this scaled learning rate");
    if (!finding) return;
    finding->label = "scaled for the number of ranks";
    finding->help = "scale the rate before the optimizer and its scheduler are made";
    findings_note(out, finding, rate->subject->made_at, "this optimizer steps at the unscaled rate");
    return;
  }
  const Event *draw = NULL;
  Growth batch = batch_growth(trace, window, guard, &draw);
  if (!batch.known || batch.halves != WHOLE || growing_update(trace, window, guard)) return;
  if (policy != LR_SCALING_UNSET) {
    if (!(rate->amount->depends & DEPENDS_UNSEEN) && (growth.halves || !some_rate_depends_on_world(trace, guard, NULL)))
      check_policy(trace, out, &claim, window, rate, growth, policy);
  } else if (!some_rate_depends_on_world(trace, GUARD_ALWAYS, NULL)) {
    claim.at_most = SEVERITY_ADVICE;
    Finding *finding =
        claim_report(trace, out, &claim, rate->subject->made_at,
                     "the global batch grows with the number of ranks, W, but the learning rate is a constant");
    if (!finding) return;
    finding->help = advice_for(window->step);
    findings_note(out, finding, draw->subject->made_at, "each rank gets a batch of its own");
  }
}

static void check(Trace *trace, Findings *out) {
  LrScaling policy = trace->settings ? trace->settings->lr_scaling : LR_SCALING_UNSET;
  const struct Updates *updates = trace_updates(trace);
  for (unsigned i = 0; i < updates->windows.count && policy != LR_SCALING_OFF; i++) {
    const Window *window = updates->windows.items[i];
    for (unsigned j = 0; j < window->rates.count; j++) check_rate(trace, out, window, window->rates.items[j], policy);
  }
}

const Rule unscaled_learning_rate = {
    .name = "unscaled-learning-rate",
    .family = "rate",
    .summary = "The learning rate ignores a global batch that grows with the ranks",
    .severity = SEVERITY_WARNING,
    .check = check,
};
