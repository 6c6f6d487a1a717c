#include "verify/verdict.h"

#include <math.h>

// Sums in another order move single-precision results by about 1e-7 a step. A bug must stand well clear of that.
#define ROUNDING 1e-5
#define HARMFUL 1e-3
// A step is the difference of two rounded weights, so a small one has few good digits.
#define MEASURE_TOLERANCE 1e-3

const char *const variant_names[VARIANT_COUNT] = {"oracle", "bug", "fix"};

double verdict_measured(const Verdict *verdict, Variant variant) {
  return verdict->scenario->measure->of(&verdict->runs[variant], &verdict->runs[VARIANT_ORACLE]);
}

double verdict_distance(const Verdict *verdict, Variant variant) {
  return run_distance(&verdict->runs[variant], &verdict->runs[VARIANT_ORACLE]);
}

// Here and below, comparisons are written so that NaN fails them.
static bool agrees(double value, double expected) {
  return fabs(value - expected) <= (expected == 0 ? ROUNDING : MEASURE_TOLERANCE * expected);
}

static bool is_as_claimed(const Scenario *scenario, double measured) {
  if (scenario->is_minimum) return measured >= scenario->claimed;
  return agrees(measured, scenario->claimed) || fabs(measured / scenario->claimed - 1) <= scenario->spread;
}

static const char *bug_failure(Arena *arena, const Verdict *verdict) {
  const Scenario *scenario = verdict->scenario;
  if (verdict->runs[VARIANT_BUG].hung != scenario->hangs)
    return scenario->hangs ? "the bug did no harm: it did not hang" : "the bug hung, which the rule does not claim";
  double measured = verdict_measured(verdict, VARIANT_BUG);
  if (agrees(measured, verdict_measured(verdict, VARIANT_ORACLE)))
    return "the bug did no harm: it measures the same as the oracle";
  if (!is_as_claimed(scenario, measured))
    return arena_format(arena, "the bug measures %.4g, which is not what the rule claims", measured);
  // The distance is NaN after a hang, or if the bug diverged. Both are harm.
  if (verdict_distance(verdict, VARIANT_BUG) < HARMFUL) return "the bug did no harm: it ends with the oracle's model";
  return NULL;
}

static const char *fix_failure(Arena *arena, const Verdict *verdict) {
  const Run *fix = &verdict->runs[VARIANT_FIX], *oracle = &verdict->runs[VARIANT_ORACLE];
  if (fix->hung) return "the fix hung";
  double measured = verdict_measured(verdict, VARIANT_FIX), expected = verdict_measured(verdict, VARIANT_ORACLE);
  if (!agrees(measured, expected))
    return arena_format(arena, "the fix measures %.4g, and the oracle %.4g", measured, expected);
  double distance = verdict_distance(verdict, VARIANT_FIX), drift = REPLICA_DRIFT.of(fix, oracle);
  if (!(distance <= ROUNDING)) return arena_format(arena, "the fix ends %.2g away from the oracle's model", distance);
  if (!(drift <= ROUNDING)) return arena_format(arena, "the fix leaves the replicas %.2g apart", drift);
  return NULL;
}

const char *verdict_failure(Arena *arena, const Verdict *verdict) {
  if (verdict->runs[VARIANT_ORACLE].hung) return "the oracle hung";
  const char *failure = bug_failure(arena, verdict);
  return failure ? failure : fix_failure(arena, verdict);
}

unsigned verification_failures(const Verification *verification) {
  unsigned count = 0;
  for (unsigned i = 0; i < verification->verdicts.count; i++) count += verification->verdicts.items[i].failure != NULL;
  return count;
}
