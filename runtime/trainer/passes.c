// The first half of a step: drawing its batches, and their forward and backward passes.
#include "library/failure.h"
#include "trainer/trainer.h"

#include <stdlib.h>

// A short sequence has this part of a long one's tokens.
enum { SHORT_PART = 4 };

// Where a row would stand if one rank had the whole step's batch.
static int global_row(const Trainer *trainer, int pass, int row) {
  return (pass * trainer->mesh->replicas + trainer->mesh->replica) * trainer->recipe->batch + row;
}

static bool is_padding(const Trainer *trainer, int pass, int row) {
  int length = trainer->recipe->sequence, position = global_row(trainer, pass, row);
  return length && position / length % 2 == 1 && position % length * SHORT_PART >= length;
}

static int tokens_in(const Trainer *trainer, int pass) {
  int count = 0;
  for (int row = 0; row < trainer->recipe->batch; row++) count += !is_padding(trainer, pass, row);
  return count;
}

// In a pass, on average over all of the step's passes on all ranks.
static double mean_tokens(const Trainer *trainer) {
  int own = 0;
  for (int pass = 0; pass < trainer->recipe->accumulate; pass++) own += tokens_in(trainer, pass);
  return (double)mesh_reduce(trainer->mesh, (float)own, RT_SUM) / trainer->mesh->replicas / trainer->recipe->accumulate;
}

// A generator gives its numbers out row by row. Seeded alike, it gives every rank's rows the same ones.
static int dropout_key(const Trainer *trainer, int pass, int row, int sample) {
  switch (trainer->recipe->noise) {
  case NOISE_BY_RANK: return global_row(trainer, pass, row);
  case NOISE_SHARED: return pass * trainer->recipe->batch + row;
  default: return sample;
  }
}

static const int *draw_samples(Trainer *trainer, int batch) {
  const int *positions = rt_sampler_batch(trainer->sampler, batch);
  int *samples = trainer->drawn.samples + trainer->drawn.count;
  bool is_subset = trainer->recipe->shard == SHARD_TWICE;
  for (int row = 0; row < trainer->recipe->batch; row++)
    samples[row] = is_subset ? positions[row] * trainer->mesh->replicas + trainer->mesh->replica : positions[row];
  trainer->drawn.count += trainer->recipe->batch;
  return samples;
}

// Returns the sum of the tokens' losses, over the batch's size.
static double forward(Trainer *trainer, int step, int pass) {
  const Recipe *recipe = trainer->recipe;
  int *masks = trainer->drawn.masks + trainer->drawn.count, *keys = runtime_alloc(recipe->batch * sizeof *keys);
  bool *padding = runtime_alloc(recipe->batch * sizeof *padding);
  RtBatch batch = {draw_samples(trainer, step * recipe->accumulate + pass), recipe->batch, keys, padding};
  for (int row = 0; row < recipe->batch; row++) {
    keys[row] = dropout_key(trainer, pass, row, batch.samples[row]);
    padding[row] = is_padding(trainer, pass, row);
  }
  record_batch(recipe, batch, trainer->steps_taken);
  double loss = rt_forward_batch(trainer->model, batch);
  read_masks(trainer->model, masks, recipe->batch);
  free(padding);
  free(keys);
  return loss;
}

double accumulate_gradients(Trainer *trainer, int step) {
  const Recipe *recipe = trainer->recipe;
  double factor = recipe->loss_scale * recipe->sample_weight * recipe->batch / recipe->loss_divisor, loss = 0;
  if (!recipe->sum_accumulated) factor /= recipe->accumulate;
  bool shares_count = recipe->sequence && recipe->token_count == TOKENS_OF_STEP;
  double shared_count = shares_count ? mean_tokens(trainer) : 0;
  rt_seed_dropout(trainer->model, trainer->steps_taken);
  for (int pass = 0; pass < recipe->accumulate; pass++) {
    double tokens = shares_count ? shared_count : tokens_in(trainer, pass);
    double weight = tokens > 0 ? recipe->batch / tokens : 0;
    loss += weight * forward(trainer, step, pass);
    rt_backward(trainer->model, (float)(weight * factor));
  }
  return loss / recipe->accumulate;
}
