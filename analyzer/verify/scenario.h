// Each rule's claim, and the trainer's flags that put it to the test.
#pragma once

#include "verify/measure.h"

// The ranks along each axis. Those along the tensor axis share one replica's hidden units, and its batches.
typedef struct {
  int data, tensor;
} MeshShape;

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

Scenarios scenarios_for(Arena *arena, MeshShape mesh);
// The flags with which the ranks of `running` train correctly on the global batch of `mesh`.
const char *scenario_common_flags(Arena *arena, MeshShape mesh, MeshShape running);
