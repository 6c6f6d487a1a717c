// What one run of the reference trainer measured. A number that diverged is NaN.
#pragma once

#include "base/text.h"

typedef VECTOR(double) Numbers;

typedef struct {
  double loss, gradient_norm, update_norm, statistics_shift, replica_drift, statistics_drift;
  double leftover_norm;    // of the gradients that were there before its backward pass
  double distinct_samples; // among all ranks
  double distinct_masks;   // of dropout, likewise
} Step;

typedef struct {
  double validation_loss, statistics_shift;
  double left_out;   // the share of the samples that no rank drew
  const char *order; // a digest of the samples that rank 0 drew
} Epoch;

typedef struct {
  const char *command;          // repeats the run, in the runtime's folder
  const char *backend, *device; // NULL if the run never started
  int ranks;
  bool hung;
  VECTOR(Step) steps;
  VECTOR(Epoch) epochs;
  Numbers first_gradient; // as the optimizer got it
  Numbers final_state;    // rank 0's weights and batch norm statistics; empty if the run never ended
} Run;

// Reads the trainer's output into `run`. Returns the problem, or NULL.
const char *run_read(Arena *arena, const char *output, Run *run);

// NaN if the run did not get that far.
double run_validation_loss(const Run *run);
// The Euclidean distance, over the length of the oracle's numbers. NaN unless there are as many of each.
double relative_distance(Numbers own, Numbers oracle);
// That of the final states. NaN unless both runs ended.
double run_distance(const Run *run, const Run *oracle);
