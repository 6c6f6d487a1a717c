// The training loop of `ranklint-runtime-cpu` and `ranklint-runtime-cuda`.
#include "library/backend.h"
#include "library/failure.h"
#include "trainer/mesh.h"
#include "trainer/record.h"

#include <stdlib.h>
#include <time.h>

#define PLATEAU_FACTOR 0.9F

// Validation samples have numbers that no training set reaches.
enum { VALIDATION_SAMPLES = 256, FIRST_VALIDATION_SAMPLE = 1 << 30 };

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

static const int *draw_batch(Trainer *trainer, int batch) {
  const int *positions = rt_sampler_batch(trainer->sampler, batch);
  int *samples = trainer->drawn.samples + trainer->drawn.count;
  bool is_subset = trainer->recipe->shard == SHARD_TWICE;
  for (int row = 0; row < trainer->recipe->batch; row++)
    samples[row] = is_subset ? positions[row] * trainer->mesh->replicas + trainer->mesh->replica : positions[row];
  trainer->drawn.count += trainer->recipe->batch;
  return samples;
}

// Returns the rank's mean loss.
static double accumulate_gradients(Trainer *trainer, int step) {
  const Recipe *recipe = trainer->recipe;
  double factor = recipe->loss_scale * recipe->sample_weight * recipe->batch / recipe->loss_divisor, loss = 0;
  if (!recipe->sum_accumulated) factor /= recipe->accumulate;
  rt_seed_dropout(trainer->model, trainer->steps_taken);
  for (int i = 0; i < recipe->accumulate; i++) {
    const int *samples = draw_batch(trainer, step * recipe->accumulate + i);
    record_batch(recipe, samples, trainer->steps_taken);
    loss += rt_forward(trainer->model, samples, recipe->batch);
    rt_backward(trainer->model, (float)factor);
  }
  return loss / recipe->accumulate;
}

// Returns the all-reduce that is still to be awaited, or NULL.
static RtRequest *reduce_gradients(const Recipe *recipe, const Mesh *mesh, float *gradients) {
  if (recipe->reduce == REDUCE_NONE) return NULL;
  if (recipe->straggle_milliseconds && mesh->replica == mesh->replicas - 1) {
    backend_synchronize();
    nanosleep(&(struct timespec){recipe->straggle_milliseconds / 1000, recipe->straggle_milliseconds % 1000 * 1000000L},
              NULL);
  }
  RtReduction reduction = recipe->reduce == REDUCE_SUM ? RT_SUM : RT_AVERAGE;
  if (recipe->wait != WAIT_AT_ONCE) return rt_group_all_reduce_start(mesh->data, gradients, RT_PARAMETERS, reduction);
  rt_group_all_reduce(mesh->data, gradients, RT_PARAMETERS, reduction);
  return NULL;
}

static void unscale_and_clip(const Recipe *recipe, RtModel *model) {
  if (recipe->clip != 0 && recipe->unscale == UNSCALE_AFTER_CLIP) rt_clip_gradients(model, (float)recipe->clip);
  if (recipe->loss_scale != 1 && recipe->unscale != UNSCALE_NEVER)
    rt_scale(rt_gradients(model), RT_PARAMETERS, (float)(1 / recipe->loss_scale));
  if (recipe->clip != 0 && recipe->unscale != UNSCALE_AFTER_CLIP) rt_clip_gradients(model, (float)recipe->clip);
}

static void lower_rate_on_plateau(Trainer *trainer, double loss) {
  if (trainer->recipe->plateau == PLATEAU_NONE) return;
  if (trainer->recipe->plateau == PLATEAU_AVERAGE_LOSS) loss = mesh_reduce(trainer->mesh, (float)loss, RT_AVERAGE);
  if (trainer->steps_taken && loss > trainer->last_loss) rt_scale_rate(trainer->optimizer, PLATEAU_FACTOR);
  trainer->last_loss = loss;
}

static void train_step(Trainer *trainer, int step) {
  const Recipe *recipe = trainer->recipe;
  float *gradients = rt_gradients(trainer->model);
  if (!recipe->no_zero_gradients) rt_zero_gradients(trainer->model);
  Snapshot before = snapshot_of(trainer->model);
  Drawn in_step = {trainer->drawn.samples + trainer->drawn.count, recipe->batch * recipe->accumulate};
  double loss = accumulate_gradients(trainer, step);
  RtRequest *request = reduce_gradients(recipe, trainer->mesh, gradients);
  if (request && recipe->wait == WAIT_BEFORE_STEP) rt_wait(request);
  unscale_and_clip(recipe, trainer->model);
  rt_step(trainer->optimizer);
  if (request && recipe->wait == WAIT_AFTER_STEP) rt_wait(request);
  lower_rate_on_plateau(trainer, loss);
  trainer->steps_taken++;
  record_step(recipe, trainer->model, &before, loss, in_step);
}

// Every rank evaluates all of the validation data.
static void validate(const Trainer *trainer) {
  int samples[VALIDATION_SAMPLES];
  for (int i = 0; i < VALIDATION_SAMPLES; i++) samples[i] = FIRST_VALIDATION_SAMPLE + i;
  Snapshot before = snapshot_of(trainer->model);
  if (!trainer->recipe->no_eval_mode) rt_set_training(trainer->model, false);
  double loss = rt_forward(trainer->model, samples, VALIDATION_SAMPLES);
  record_epoch(trainer->recipe, trainer->model, &before, loss, trainer->drawn);
}

static void enter_barrier(int who, const Mesh *mesh) {
  if (who == BARRIER_ALL_RANKS || (who == BARRIER_RANK_0 && rt_rank() == 0)) rt_barrier();
  if ((who == BARRIER_FIRST_REPLICA && mesh->replica == 0) || (who == BARRIER_FIRST_PART && mesh->part == 0))
    rt_group_barrier(mesh->tensor);
}

static void train_epoch(Trainer *trainer, int epoch) {
  const Recipe *recipe = trainer->recipe;
  if (!recipe->no_train_mode) rt_set_training(trainer->model, true);
  int seed = recipe->shuffle_by_rank ? trainer->mesh->replica : 0;
  rt_sampler_set_epoch(trainer->sampler, seed + (recipe->no_set_epoch ? 0 : epoch));
  trainer->drawn.count = 0;
  int steps = rt_sampler_batch_count(trainer->sampler) / recipe->accumulate;
  for (int step = 0; step < steps; step++) train_step(trainer, step);
  validate(trainer);
  enter_barrier(recipe->barrier, trainer->mesh);
}

static RtSampler *sampler_for(const Recipe *recipe, const Mesh *mesh) {
  int samples = recipe->shard == SHARD_TWICE ? recipe->samples / mesh->replicas : recipe->samples;
  RtSampler *sampler = rt_group_sampler_new(mesh->data, samples, recipe->batch);
  if (recipe->shard == SHARD_NONE) rt_sampler_set_shard(sampler, 0, 1);
  if (recipe->shard == SHARD_BY_LOCAL_RANK)
    rt_sampler_set_shard(sampler, mesh->replica % recipe->machine_size, mesh->replicas);
  return sampler;
}

static void train(const Recipe *recipe, const Mesh *mesh) {
  RtSampler *sampler = sampler_for(recipe, mesh);
  if (rt_sampler_batch_count(sampler) < recipe->accumulate)
    runtime_fail("an epoch has %d batches, too few to accumulate %d", rt_sampler_batch_count(sampler),
                 recipe->accumulate);
  // A seed per replica stands for processes that nobody seeded.
  RtModel *model = rt_model_new((RtModelOptions){
      .seed = mesh->replica,
      .largest_batch = recipe->batch > VALIDATION_SAMPLES ? recipe->batch : VALIDATION_SAMPLES,
      .dropout = (float)recipe->dropout,
      .sync_batch_norm = !recipe->local_batch_norm,
  });
  rt_set_data_group(model, mesh->data);
  if (mesh->tensor) rt_set_tensor_group(model, mesh->tensor);
  if (!recipe->no_broadcast) rt_group_broadcast(mesh->data, rt_parameters(model), RT_PARAMETERS, 0);
  RtOptimizer *optimizer = recipe->optimizer == OPTIMIZER_ADAM
                               ? rt_adam_new(model, (float)recipe->rate)
                               : rt_sgd_new(model, (float)recipe->rate, (float)recipe->momentum);

  Trainer trainer = {.recipe = recipe, .mesh = mesh, .model = model, .sampler = sampler, .optimizer = optimizer};
  trainer.drawn.samples = runtime_alloc(sizeof(int) * rt_sampler_batch_count(sampler) * recipe->batch);
  record_start(recipe, model);
  for (int epoch = 0; epoch < recipe->epochs; epoch++) train_epoch(&trainer, epoch);
  record_end(recipe, model);

  free(trainer.drawn.samples);
  rt_optimizer_free(optimizer);
  rt_model_free(model);
  rt_sampler_free(sampler);
}

int main(int argc, char **argv) {
  Recipe recipe = recipe_read(argc, argv);
  if (recipe.probe) {
    const char *problem = backend_problem();
    if (problem) runtime_fail("%s", problem);
    return 0;
  }
  rt_start();
  Mesh mesh = mesh_new(recipe.tensor_parallel);
  train(&recipe, &mesh);
  mesh_free(&mesh);
  rt_stop();
  return 0;
}
