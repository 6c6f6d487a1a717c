// The numbers in which rules state their harm.
#pragma once

#include "verify/run.h"

enum { BATCH_PER_RANK = 8, STEPS_PER_EPOCH = 10, EPOCHS = 4, EPOCHS_BEFORE_RESUME = 2 };

typedef struct {
  const char *name;        // for programs
  const char *description; // for people
  // NaN where the run gives no such number.
  double (*of)(const Run *run, const Run *oracle);
} Measure;

extern const Measure GRADIENT_RATIO, STEP_RATIO, REPLICA_DRIFT, DISTINCT_ORDERS, FROZEN_STEPS, VALIDATION_SHIFT,
    STEPS_FINISHED, STATISTICS_DRIFT, BATCH_RATIO, SAMPLES_LEFT_OUT, LEFTOVER_GRADIENT, GRADIENT_ERROR,
    RESUMED_STEP_RATIO, MOVING_STEPS, MASK_RATIO;
