#include "library/backend.h"
#include "library/failure.h"

#include <stdlib.h>

struct RtOptimizer {
  Kernel kernel;
  int steps;
};

static RtOptimizer *optimizer_new(KernelKind kind, RtModel *model, float rate, float momentum) {
  RtOptimizer *optimizer = runtime_alloc(sizeof(RtOptimizer));
  Update update = {.parameters = rt_parameters(model),
                   .gradients = rt_gradients(model),
                   .mean = rt_buffer_new(RT_PARAMETERS),
                   .square = rt_buffer_new(RT_PARAMETERS),
                   .rate = rate,
                   .momentum = momentum};
  optimizer->kernel = (Kernel){kind, RT_PARAMETERS, .update = update};
  return optimizer;
}

RtOptimizer *rt_sgd_new(RtModel *model, float rate, float momentum) {
  return optimizer_new(KERNEL_SGD, model, rate, momentum);
}

RtOptimizer *rt_adam_new(RtModel *model, float rate) { return optimizer_new(KERNEL_ADAM, model, rate, 0); }

void rt_optimizer_free(RtOptimizer *optimizer) {
  rt_buffer_free(optimizer->kernel.update.mean);
  rt_buffer_free(optimizer->kernel.update.square);
  free(optimizer);
}

void rt_set_rate(RtOptimizer *optimizer, float rate) { optimizer->kernel.update.rate = rate; }

void rt_scale_rate(RtOptimizer *optimizer, float factor) { optimizer->kernel.update.rate *= factor; }

void rt_step(RtOptimizer *optimizer) {
  optimizer->steps++;
  optimizer->kernel.update.mean_correction = (float)(1 - pow(ADAM_MEAN_DECAY, optimizer->steps));
  optimizer->kernel.update.square_correction = (float)(1 - pow(ADAM_SQUARE_DECAY, optimizer->steps));
  backend_run(optimizer->kernel);
}

void rt_optimizer_save(const RtOptimizer *optimizer, RtOptimizerState *state) {
  rt_download(state->mean, optimizer->kernel.update.mean, RT_PARAMETERS);
  rt_download(state->square, optimizer->kernel.update.square, RT_PARAMETERS);
  state->rate = optimizer->kernel.update.rate;
  state->steps = optimizer->steps;
}

void rt_optimizer_load(RtOptimizer *optimizer, const RtOptimizerState *state) {
  rt_upload(optimizer->kernel.update.mean, state->mean, RT_PARAMETERS);
  rt_upload(optimizer->kernel.update.square, state->square, RT_PARAMETERS);
  optimizer->kernel.update.rate = state->rate;
  optimizer->steps = state->steps;
}
