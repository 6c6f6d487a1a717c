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

void rt_scale_rate(RtOptimizer *optimizer, float factor) { optimizer->kernel.update.rate *= factor; }

void rt_step(RtOptimizer *optimizer) {
  optimizer->steps++;
  optimizer->kernel.update.mean_correction = (float)(1 - pow(ADAM_MEAN_DECAY, optimizer->steps));
  optimizer->kernel.update.square_correction = (float)(1 - pow(ADAM_SQUARE_DECAY, optimizer->steps));
  backend_run(optimizer->kernel);
}
