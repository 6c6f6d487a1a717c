// The trainer's measurements, which rank 0 prints as lines of JSON. They travel between the ranks on a communicator of
// their own, apart from the collectives that they judge. Every rank must make each call.
#pragma once

#include "ranklint_runtime.h"
#include "trainer/recipe.h"

// The model's state at one moment, on the host.
typedef struct {
  float parameters[RT_PARAMETERS], gradients[RT_PARAMETERS], statistics[RT_STATISTICS];
} Snapshot;

// Some samples that this rank trained on. All ranks have as many.
typedef struct {
  int *samples; // their numbers
  int *masks;   // a bit for each hidden unit that dropout kept
  int count;
} Drawn;

Snapshot snapshot_of(const RtModel *model);
// Those of the last forward pass.
void read_masks(const RtModel *model, int *masks, int count);

// It waits for all ranks, so the first record means that they are ready.
void record_start(const Recipe *recipe, const RtModel *model);
// Prints only for --dump.
void record_batch(const Recipe *recipe, RtBatch batch, unsigned dropout_seed);
// `before` is from just before the step's first forward pass; `loss` is the rank's own; `step` counts from 0.
void record_step(const Recipe *recipe, const RtModel *model, const Snapshot *before, double loss, Drawn drawn,
                 unsigned step);
void record_epoch(const Recipe *recipe, const RtModel *model, const Snapshot *before_validation, double validation_loss,
                  Drawn drawn);
void record_end(const Recipe *recipe, const RtModel *model);
