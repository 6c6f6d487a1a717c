// How a step's learning rate and its batch depend on the world size.
#pragma once

#include "trace/update.h"

// An exponent of W, in halves.
typedef struct {
  bool known;
  int halves;
} Growth;

Growth number_growth(const Thing *number);
// Of the global batch in a step, on the paths of `guard`. `draw` is set to where the batch comes from.
Growth batch_growth(Trace *trace, const Window *window, Guard guard, const Event **draw);
// An update of the step whose gradient grows with W, or NULL.
const Update *growing_update(Trace *trace, const Window *window, Guard guard);
// The latest multiplication that raised the number's exponent of W, or NULL. Its first such operand has the one before.
const Thing *last_scaling(const Thing *number);

// Whether `scaled` is `rate` times something that grows with W.
bool number_is_scaled_from(const Thing *scaled, const Thing *rate);
