// The second half of a step: from each rank's gradients to the new weights.
#include "library/backend.h"
#include "trainer/trainer.h"

#include <time.h>

#define PLATEAU_FACTOR 0.9F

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

// As in FSDP, each replica has one run of the gradients. Zeroes stand for the rest, and a sum puts the runs together.
static void clip_shards(const Trainer *trainer) {
  const Mesh *mesh = trainer->mesh;
  float *gradients = rt_gradients(trainer->model), longest = (float)trainer->recipe->clip;
  int start = RT_PARAMETERS * mesh->replica / mesh->replicas,
      end = RT_PARAMETERS * (mesh->replica + 1) / mesh->replicas;
  rt_scale(gradients, start, 0);
  rt_scale(gradients + end, RT_PARAMETERS - end, 0);
  float norm = rt_gradient_norm(trainer->model);
  if (trainer->recipe->clip_norm == NORM_OF_ALL_SHARDS) norm = sqrtf(mesh_reduce(mesh, norm * norm, RT_SUM));
  if (norm > longest) rt_scale(gradients, RT_PARAMETERS, longest / norm);
  rt_group_all_reduce(mesh->data, gradients, RT_PARAMETERS, RT_SUM);
}

static void clip(const Trainer *trainer) {
  if (trainer->recipe->clip == 0) return;
  if (trainer->recipe->clip_norm == NORM_OF_WHOLE)
    rt_clip_gradients(trainer->model, (float)trainer->recipe->clip);
  else
    clip_shards(trainer);
}

static void unscale_and_clip(const Trainer *trainer) {
  const Recipe *recipe = trainer->recipe;
  if (recipe->unscale == UNSCALE_AFTER_CLIP) clip(trainer);
  if (recipe->loss_scale != 1 && recipe->unscale != UNSCALE_NEVER)
    rt_scale(rt_gradients(trainer->model), RT_PARAMETERS, (float)(1 / recipe->loss_scale));
  if (recipe->unscale != UNSCALE_AFTER_CLIP) clip(trainer);
}

static void follow_schedule(const Trainer *trainer) {
  const Recipe *recipe = trainer->recipe;
  if (!recipe->schedule) return;
  double progress = (double)trainer->steps_taken * recipe->advances / recipe->schedule;
  rt_set_rate(trainer->optimizer, (float)(recipe->rate * fmax(0, 1 - progress)));
}

static void lower_rate_on_plateau(Trainer *trainer, double loss) {
  if (trainer->recipe->plateau == PLATEAU_NONE) return;
  if (trainer->recipe->plateau == PLATEAU_AVERAGE_LOSS) loss = mesh_reduce(trainer->mesh, (float)loss, RT_AVERAGE);
  if (trainer->steps_taken && loss > trainer->last_loss) rt_scale_rate(trainer->optimizer, PLATEAU_FACTOR);
  trainer->last_loss = loss;
}

void update_weights(Trainer *trainer, double loss) {
  const Recipe *recipe = trainer->recipe;
  RtRequest *request = reduce_gradients(recipe, trainer->mesh, rt_gradients(trainer->model));
  if (request && recipe->wait == WAIT_BEFORE_STEP) rt_wait(request);
  unscale_and_clip(trainer);
  follow_schedule(trainer);
  rt_step(trainer->optimizer);
  if (request && recipe->wait == WAIT_AFTER_STEP) rt_wait(request);
  lower_rate_on_plateau(trainer, loss);
}
