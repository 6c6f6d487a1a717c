// Where each part of the network lies among the parameters and among the gradients.
#pragma once

#include "ranklint_runtime.h"

enum {
  FIRST_WEIGHTS = 0,
  NORM_GAIN = FIRST_WEIGHTS + RT_HIDDEN * RT_FEATURES,
  NORM_BIAS = NORM_GAIN + RT_HIDDEN,
  LAST_WEIGHTS = NORM_BIAS + RT_HIDDEN,
  LAST_BIAS = LAST_WEIGHTS + RT_CLASSES * RT_HIDDEN,
};

// Which of the `parts` ranks that share a model holds a parameter. All have the last bias, and the first stands for
// them.
static inline int parameter_holder(int parameter, int parts) {
  if (parameter >= LAST_BIAS) return 0;
  int unit = parameter < NORM_GAIN ? parameter / RT_FEATURES : (parameter - NORM_GAIN) % RT_HIDDEN;
  return unit % parts;
}

static inline int statistic_holder(int statistic, int parts) { return statistic % RT_HIDDEN % parts; }
