// The training loop of `ranklint-runtime-cpu` and `ranklint-runtime-cuda`.
#include "library/backend.h"
#include "library/failure.h"
#include "trainer/trainer.h"

#include <stdlib.h>

// Validation samples have numbers that no training set reaches.
enum { VALIDATION_SAMPLES = 256, FIRST_VALIDATION_SAMPLE = 1 << 30 };

static void train_step(Trainer *trainer, int step) {
  const Recipe *recipe = trainer->recipe;
  if (!recipe->no_zero_gradients) rt_zero_gradients(trainer->model);
  Snapshot before = snapshot_of(trainer->model);
  const Drawn *drawn = &trainer->drawn;
  Drawn in_step = {drawn->samples + drawn->count, drawn->masks + drawn->count, recipe->batch * recipe->accumulate};
  double loss = accumulate_gradients(trainer, step);
  update_weights(trainer, loss);
  record_step(recipe, trainer->model, &before, loss, in_step, trainer->steps_taken);
  trainer->steps_taken++;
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

static bool goes_on(const Trainer *trainer, int step) {
  bool has_data = step < rt_sampler_batch_count(trainer->sampler) / trainer->recipe->accumulate;
  if (trainer->recipe->remainder != REMAINDER_UNTIL_ANY_ENDS) return has_data;
  return mesh_reduce(trainer->mesh, has_data ? 0 : 1, RT_SUM) == 0;
}

static void train_epoch(Trainer *trainer, int epoch) {
  const Recipe *recipe = trainer->recipe;
  if (!recipe->no_train_mode) rt_set_training(trainer->model, true);
  int seed = recipe->shuffle_by_rank ? trainer->mesh->replica : 0;
  rt_sampler_set_epoch(trainer->sampler, seed + (recipe->no_set_epoch ? 0 : epoch));
  trainer->drawn.count = 0;
  for (int step = 0; goes_on(trainer, step); step++) train_step(trainer, step);
  validate(trainer);
  enter_barrier(recipe->barrier, trainer->mesh);
}

static RtSampler *sampler_for(const Recipe *recipe, const Mesh *mesh) {
  int samples = recipe->shard == SHARD_TWICE ? recipe->samples / mesh->replicas : recipe->samples;
  RtSampler *sampler = rt_group_sampler_new(mesh->data, samples, recipe->batch);
  if (recipe->shard == SHARD_NONE) rt_sampler_set_shard(sampler, 0, 1);
  if (recipe->shard == SHARD_BY_LOCAL_RANK)
    rt_sampler_set_shard(sampler, mesh->replica % recipe->machine_size, mesh->replicas);
  if (recipe->remainder != REMAINDER_DROPPED) rt_sampler_keep_remainder(sampler);
  return sampler;
}

static void set_up_model(Trainer *trainer) {
  const Recipe *recipe = trainer->recipe;
  const Mesh *mesh = trainer->mesh;
  // A seed per replica stands for processes that nobody seeded.
  RtModel *model = trainer->model = rt_model_new((RtModelOptions){
      .seed = mesh->replica,
      .largest_batch = recipe->batch > VALIDATION_SAMPLES ? recipe->batch : VALIDATION_SAMPLES,
      .dropout = (float)recipe->dropout,
      .sync_batch_norm = !recipe->local_batch_norm,
  });
  rt_set_data_group(model, mesh->data);
  if (mesh->tensor) rt_set_tensor_group(model, mesh->tensor);
  if (!recipe->no_broadcast) rt_group_broadcast(mesh->data, rt_parameters(model), RT_PARAMETERS, 0);
  trainer->optimizer = recipe->optimizer == OPTIMIZER_ADAM
                           ? rt_adam_new(model, (float)recipe->rate)
                           : rt_sgd_new(model, (float)recipe->rate, (float)recipe->momentum);
}

static void tear_down_model(Trainer *trainer) {
  rt_optimizer_free(trainer->optimizer);
  rt_model_free(trainer->model);
}

// Makes the model and the optimizer anew, as a restarted job would, and fills them from a checkpoint in memory.
static void stop_and_resume(Trainer *trainer) {
  Snapshot weights = snapshot_of(trainer->model);
  RtOptimizerState state;
  rt_optimizer_save(trainer->optimizer, &state);
  tear_down_model(trainer);

  set_up_model(trainer);
  rt_upload(rt_parameters(trainer->model), weights.parameters, RT_PARAMETERS);
  rt_upload(rt_statistics(trainer->model), weights.statistics, RT_STATISTICS);
  if (trainer->recipe->restore == RESTORE_ALL) rt_optimizer_load(trainer->optimizer, &state);
}

static void train(const Recipe *recipe, const Mesh *mesh) {
  Trainer trainer = {recipe, mesh, .sampler = sampler_for(recipe, mesh)};
  int batches = rt_sampler_batch_count(trainer.sampler);
  if (batches < recipe->accumulate)
    runtime_fail("an epoch has %d batches, too few to accumulate %d", batches, recipe->accumulate);
  set_up_model(&trainer);
  trainer.drawn.samples = runtime_alloc(sizeof(int) * batches * recipe->batch);
  trainer.drawn.masks = runtime_alloc(sizeof(int) * batches * recipe->batch);

  record_start(recipe, trainer.model);
  for (int epoch = 0; epoch < recipe->epochs; epoch++) {
    train_epoch(&trainer, epoch);
    if (epoch + 1 == recipe->resume_after) stop_and_resume(&trainer);
  }
  record_end(recipe, trainer.model);

  free(trainer.drawn.masks);
  free(trainer.drawn.samples);
  tear_down_model(&trainer);
  rt_sampler_free(trainer.sampler);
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
