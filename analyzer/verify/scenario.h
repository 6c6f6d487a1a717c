// Each rule's claim, and the trainer's flags that put it to the test.
#pragma once

#include "verify/measure.h"

enum { BATCH_PER_RANK = 8, STEPS_PER_EPOCH = 10, EPOCHS = 4 };

typedef struct {
  const char *rule;
  const char *mistake, *claim; // what the bug does, and what the rule says will come of it
  const Measure *measure;
  double claimed;  // the bug's measure...
  bool is_minimum; // ...or a bound on it
  bool hangs;
  double spread; // how far chance may move the measure, as a share of the claim; 0 if it is exact
  const char *bug_flags, *fix_flags;
  const char *shared_flags; // for the oracle as well; may be NULL
} Scenario;

typedef VECTOR(Scenario) Scenarios;

Scenarios scenarios_for(Arena *arena, int ranks);
// The flags with which `running` ranks train correctly on the global batch of `ranks` ranks.
const char *scenario_common_flags(Arena *arena, int ranks, int running);
