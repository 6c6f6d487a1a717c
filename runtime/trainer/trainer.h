// The state of one rank's training, and the two halves of a step.
#pragma once

#include "trainer/mesh.h"
#include "trainer/record.h"

typedef struct {
  const Recipe *recipe;
  const Mesh *mesh;
  RtModel *model;
  RtSampler *sampler;
  RtOptimizer *optimizer;
  unsigned steps_taken;
  Drawn drawn; // in this epoch
  double last_loss;
} Trainer;

// Runs the passes of the epoch's step `step`, and returns the rank's loss.
double accumulate_gradients(Trainer *trainer, int step);
// Reduces the gradients, steps the optimizer, and sets the rate.
void update_weights(Trainer *trainer, double loss);
