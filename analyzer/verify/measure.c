#include "verify/measure.h"

#include <math.h>

// Only the first step starts from the oracle's weights, so only there is the ratio exact.
static double gradient_ratio(const Run *run, const Run *oracle) {
  if (!run->steps.count || !oracle->steps.count) return NAN;
  return run->steps.items[0].gradient_norm / oracle->steps.items[0].gradient_norm;
}

static double step_ratio(const Run *run, const Run *oracle) {
  if (!run->steps.count || !oracle->steps.count) return NAN;
  return run->steps.items[0].update_norm / oracle->steps.items[0].update_norm;
}

static double replica_drift(const Run *run, const Run *oracle) {
  (void)oracle;
  return run->steps.count ? run->steps.items[run->steps.count - 1].replica_drift : NAN;
}

static double distinct_orders(const Run *run, const Run *oracle) {
  (void)oracle;
  Arena *scratch = arena_new();
  Strings orders = {0};
  for (unsigned i = 0; i < run->epochs.count; i++)
    if (!strings_contain(&orders, run->epochs.items[i].order)) PUSH(scratch, orders, run->epochs.items[i].order);
  arena_free(scratch);
  return orders.count;
}

static double frozen_steps(const Run *run, const Run *oracle) {
  (void)oracle;
  unsigned count = 0;
  for (unsigned i = 0; i < run->steps.count; i++) count += run->steps.items[i].statistics_shift == 0;
  return count;
}

static double validation_shift(const Run *run, const Run *oracle) {
  (void)oracle;
  double sum = 0;
  for (unsigned i = 0; i < run->epochs.count; i++) sum += run->epochs.items[i].statistics_shift;
  return sum;
}

static double steps_finished(const Run *run, const Run *oracle) {
  (void)oracle;
  return run->steps.count;
}

static double statistics_drift(const Run *run, const Run *oracle) {
  (void)oracle;
  return run->steps.count ? run->steps.items[run->steps.count - 1].statistics_drift : NAN;
}

static double batch_ratio(const Run *run, const Run *oracle) {
  if (!run->steps.count || !oracle->steps.count) return NAN;
  return run->steps.items[0].distinct_samples / oracle->steps.items[0].distinct_samples;
}

static double samples_left_out(const Run *run, const Run *oracle) {
  (void)oracle;
  double sum = 0;
  for (unsigned i = 0; i < run->epochs.count; i++) sum += run->epochs.items[i].left_out;
  return run->epochs.count ? sum / run->epochs.count : NAN;
}

static double leftover_gradient(const Run *run, const Run *oracle) {
  (void)oracle;
  return run->steps.count > 1 ? run->steps.items[1].leftover_norm / run->steps.items[0].gradient_norm : NAN;
}

static double gradient_error(const Run *run, const Run *oracle) {
  return relative_distance(run->first_gradient, oracle->first_gradient);
}

static double resumed_step_ratio(const Run *run, const Run *oracle) {
  unsigned step = EPOCHS_BEFORE_RESUME * STEPS_PER_EPOCH;
  if (run->steps.count <= step || oracle->steps.count <= step) return NAN;
  return run->steps.items[step].update_norm / oracle->steps.items[step].update_norm;
}

static double moving_steps(const Run *run, const Run *oracle) {
  (void)oracle;
  unsigned count = 0;
  for (unsigned i = 0; i < run->steps.count; i++) count += run->steps.items[i].update_norm > 0;
  return count;
}

static double mask_ratio(const Run *run, const Run *oracle) {
  if (!run->steps.count || !oracle->steps.count) return NAN;
  return run->steps.items[0].distinct_masks / oracle->steps.items[0].distinct_masks;
}

const Measure GRADIENT_RATIO = {"gradient_ratio", "first gradient / the oracle's", gradient_ratio};
const Measure STEP_RATIO = {"step_ratio", "first step / the oracle's", step_ratio};
const Measure REPLICA_DRIFT = {"replica_drift", "final distance between replicas", replica_drift};
const Measure DISTINCT_ORDERS = {"distinct_orders", "different sample orders", distinct_orders};
const Measure FROZEN_STEPS = {"frozen_steps", "steps with batch norm frozen", frozen_steps};
const Measure VALIDATION_SHIFT = {"validation_shift", "statistics moved by validation", validation_shift};
const Measure STEPS_FINISHED = {"steps_finished", "steps finished", steps_finished};
const Measure STATISTICS_DRIFT = {"statistics_drift", "final gap between statistics", statistics_drift};
const Measure BATCH_RATIO = {"batch_ratio", "samples in a step / the oracle's", batch_ratio};
const Measure SAMPLES_LEFT_OUT = {"samples_left_out", "share left out of an epoch", samples_left_out};
const Measure LEFTOVER_GRADIENT = {"leftover_gradient", "first gradient kept for step 2", leftover_gradient};
const Measure GRADIENT_ERROR = {"gradient_error", "first gradient's relative error", gradient_error};
const Measure RESUMED_STEP_RATIO = {"resumed_step_ratio", "resumed step / the oracle's", resumed_step_ratio};
const Measure MOVING_STEPS = {"moving_steps", "steps that moved the weights", moving_steps};
const Measure MASK_RATIO = {"mask_ratio", "masks in a step / the oracle's", mask_ratio};
