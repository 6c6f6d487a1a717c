// What the calls of each function have cost, and what they have shown.
#pragma once

#include "interp/core/core.h"

enum { STEPS_FOR_INFERENCE = 6000 };

typedef struct {
  bool makes_progress, reaches_milestones, differentiates, meets_others, runs_own_model;
  unsigned calls;
  unsigned long steps, inference_steps;
  unsigned long forward_steps[2]; // with autograd off, and on
} Account;

Account *account_of(Machine *m, const Value *function);
