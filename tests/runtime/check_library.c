// The runtime's library, on any number of ranks. test_library.py starts it. It uses no test library, since a
// machine with a GPU may have none.
#include "ranklint_runtime.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 6, SAMPLES = 101 };

// In single precision a smaller step would drown in rounding, so the differences are of the fourth order.
#define STEP 0.005F
#define TOLERANCE 1e-4

#define REQUIRE(condition) require(condition, #condition, __LINE__)

static void require(bool holds, const char *condition, int line) {
  if (holds) return;
  fprintf(stderr, "rank %d: line %d: FAILED: %s\n", rt_rank(), line, condition);
  exit(EXIT_FAILURE);
}

static void average_over_ranks(float *values, int count) {
  float *buffer = rt_buffer_new(count);
  rt_upload(buffer, values, count);
  rt_all_reduce(buffer, count, RT_AVERAGE);
  rt_download(values, buffer, count);
  rt_buffer_free(buffer);
}

static double central_difference(RtModel *model, const int *samples, int parameter, float value, float step) {
  float *place = rt_parameters(model) + parameter;
  rt_upload(place, &(float){value + step}, 1);
  double above = rt_forward(model, samples, BATCH);
  rt_upload(place, &(float){value - step}, 1);
  double below = rt_forward(model, samples, BATCH);
  rt_upload(place, &value, 1);
  return (above - below) / (2 * step);
}

static void compare_with_finite_differences(bool training, bool sync_batch_norm) {
  RtModel *model =
      rt_model_new((RtModelOptions){.largest_batch = BATCH, .dropout = 0.25F, .sync_batch_norm = sync_batch_norm});
  RtSampler *sampler = rt_sampler_new(SAMPLES, BATCH);
  const int *samples = rt_sampler_batch(sampler, 0);
  // A few steps first, so that no gain is 1, no bias is 0, and the running statistics have moved.
  RtOptimizer *optimizer = rt_sgd_new(model, 0.5F, 0);
  for (int batch = 1; batch < 4; batch++) {
    rt_forward(model, rt_sampler_batch(sampler, batch), BATCH);
    rt_backward(model, 1);
    rt_all_reduce(rt_gradients(model), RT_PARAMETERS, RT_AVERAGE);
    rt_step(optimizer);
    rt_zero_gradients(model);
  }

  float parameters[RT_PARAMETERS], gradients[RT_PARAMETERS];
  rt_set_training(model, training);
  rt_forward(model, samples, BATCH);
  rt_backward(model, 1);
  rt_all_reduce(rt_gradients(model), RT_PARAMETERS, RT_AVERAGE);
  rt_download(gradients, rt_gradients(model), RT_PARAMETERS);
  rt_download(parameters, rt_parameters(model), RT_PARAMETERS);

  float differences[RT_PARAMETERS];
  for (int i = 0; i < RT_PARAMETERS; i++) {
    double near = central_difference(model, samples, i, parameters[i], STEP);
    double far = central_difference(model, samples, i, parameters[i], 2 * STEP);
    differences[i] = (float)((4 * near - far) / 3);
  }
  average_over_ranks(differences, RT_PARAMETERS);

  double worst = 0, largest = 0;
  for (int i = 0; i < RT_PARAMETERS; i++) {
    double error = fabsf(differences[i] - gradients[i]);
    if (!(error < TOLERANCE)) printf("the gradient of parameter %d, %g, is off by %g\n", i, gradients[i], error);
    REQUIRE(error < TOLERANCE);
    worst = fmax(worst, error);
    largest = fmax(largest, fabsf(gradients[i]));
  }
  REQUIRE(largest > 100 * TOLERANCE);
  if (rt_rank() == 0) printf("largest gradient %.2g, largest error %.2g\n", largest, worst);
  rt_optimizer_free(optimizer);
  rt_sampler_free(sampler);
  rt_model_free(model);
}

static void shards_never_overlap(void) {
  RtSampler *sampler = rt_sampler_new(SAMPLES, BATCH);
  rt_sampler_set_epoch(sampler, 3);
  float draws[SAMPLES] = {0}, *buffer = rt_buffer_new(SAMPLES);
  for (int batch = 0; batch < rt_sampler_batch_count(sampler); batch++)
    for (int row = 0; row < BATCH; row++) draws[rt_sampler_batch(sampler, batch)[row]]++;
  rt_upload(buffer, draws, SAMPLES);
  rt_all_reduce(buffer, SAMPLES, RT_SUM);
  rt_download(draws, buffer, SAMPLES);

  int drawn = 0;
  for (int i = 0; i < SAMPLES; i++) {
    REQUIRE(draws[i] == 0 || draws[i] == 1);
    drawn += (int)draws[i];
  }
  REQUIRE(drawn == SAMPLES - SAMPLES % (BATCH * rt_world_size()));
  rt_buffer_free(buffer);
  rt_sampler_free(sampler);
}

static void collectives_combine_the_ranks(void) {
  float own = (float)rt_rank() + 1, size = (float)rt_world_size(), values[] = {own, own, own, own};
  float *buffer = rt_buffer_new(4);
  rt_upload(buffer, values, 4);
  rt_all_reduce(buffer, 1, RT_SUM);
  rt_all_reduce(buffer + 1, 1, RT_AVERAGE);
  rt_wait(rt_all_reduce_start(buffer + 2, 1, RT_AVERAGE));
  rt_broadcast(buffer + 3, 1, rt_world_size() - 1);
  rt_barrier();
  rt_download(values, buffer, 4);
  const float expected[] = {size * (size + 1) / 2, (size + 1) / 2, (size + 1) / 2, size};
  for (int i = 0; i < 4; i++) REQUIRE(fabsf(values[i] - expected[i]) < 1e-5F);
  rt_buffer_free(buffer);
}

// The even ranks and the odd ones. Only the even ones enter a barrier, which must not wait for the others.
static void groups_keep_to_themselves(void) {
  int parity = rt_rank() % 2, size = (rt_world_size() + 1 - parity) / 2, last = parity + 2 * (size - 1);
  RtGroup *group = rt_group_split(rt_world(), parity);
  REQUIRE(rt_group_rank(group) == rt_rank() / 2 && rt_group_size(group) == size);
  float own = (float)rt_rank(), mean = (float)(parity + last) / 2, values[] = {own, own, own, own};
  float *buffer = rt_buffer_new(4);
  rt_upload(buffer, values, 4);
  if (parity == 0) rt_group_barrier(group);
  rt_group_all_reduce(group, buffer, 1, RT_SUM);
  rt_group_all_reduce(group, buffer + 1, 1, RT_AVERAGE);
  rt_wait(rt_group_all_reduce_start(group, buffer + 2, 1, RT_AVERAGE));
  rt_group_broadcast(group, buffer + 3, 1, size - 1);
  rt_download(values, buffer, 4);
  const float expected[] = {mean * (float)size, mean, mean, (float)last};
  for (int i = 0; i < 4; i++) REQUIRE(fabsf(values[i] - expected[i]) < 1e-5F);
  rt_buffer_free(buffer);
  rt_group_free(group);
}

int main(void) {
  rt_start();
  compare_with_finite_differences(true, true);
  compare_with_finite_differences(true, false);
  compare_with_finite_differences(false, true);
  shards_never_overlap();
  collectives_combine_the_ranks();
  groups_keep_to_themselves();
  rt_stop();
  puts("PASSED");
  return 0;
}
