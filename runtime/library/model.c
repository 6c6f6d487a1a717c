// The network's two passes, as sequences of kernels.
#include "library/backend.h"
#include "library/failure.h"
#include "library/layout.h"

#include <stdlib.h>

#define STATISTICS_MOMENTUM 0.1F

enum { LARGEST_BATCH = 1 << 20 };

struct RtModel {
  RtModelOptions options;
  RtGroup *data_group, *tensor_group; // the second is NULL if this rank holds all of the model
  bool is_training;
  unsigned dropout_seed;
  float *parameters, *gradients, *statistics;

  // What the last forward pass left for the backward pass.
  int rows;
  bool used_batch_statistics;
  Hidden hidden;
  int *dropout_keys, *labels;
  float *features, *logits, *losses, *batch_statistics;
  float *column_means; // scratch: two rows of RT_HIDDEN

  float *host_floats;
  int *host_labels;
};

static void initialise(RtModel *model) {
  float parameters[RT_PARAMETERS] = {0}, statistics[RT_STATISTICS] = {0};
  for (int i = FIRST_WEIGHTS; i < NORM_GAIN; i++)
    parameters[i] = random_signed(STREAM_WEIGHTS, model->options.seed, i) / sqrtf(RT_FEATURES);
  for (int i = LAST_WEIGHTS; i < LAST_BIAS; i++)
    parameters[i] = random_signed(STREAM_WEIGHTS, model->options.seed, i) / sqrtf(RT_HIDDEN);
  for (int unit = 0; unit < RT_HIDDEN; unit++) parameters[NORM_GAIN + unit] = statistics[RT_HIDDEN + unit] = 1;
  rt_upload(model->parameters, parameters, RT_PARAMETERS);
  rt_upload(model->statistics, statistics, RT_STATISTICS);
}

RtModel *rt_model_new(RtModelOptions options) {
  int rows = options.largest_batch;
  if (rows < 1 || rows > LARGEST_BATCH) runtime_fail("a batch must hold 1 to %d samples, not %d", LARGEST_BATCH, rows);
  if (!(options.dropout >= 0 && options.dropout < 1))
    runtime_fail("dropout must be at least 0 and less than 1, not %g", options.dropout);
  RtModel *model = runtime_alloc(sizeof(RtModel));
  *model = (RtModel){
      .options = options,
      .data_group = rt_world(),
      .is_training = true,
      .parameters = rt_buffer_new(RT_PARAMETERS),
      .gradients = rt_buffer_new(RT_PARAMETERS),
      .statistics = rt_buffer_new(RT_STATISTICS),
      .hidden = {.normalized = rt_buffer_new(rows * RT_HIDDEN),
                 .activation = rt_buffer_new(rows * RT_HIDDEN),
                 .kept = rt_buffer_new(rows * RT_HIDDEN),
                 .output = rt_buffer_new(rows * RT_HIDDEN),
                 .gradient = rt_buffer_new(rows * RT_HIDDEN),
                 .parts = 1},
      .dropout_keys = backend_alloc(rows * sizeof(int)),
      .labels = backend_alloc(rows * sizeof(int)),
      .features = rt_buffer_new(rows * RT_FEATURES),
      .logits = rt_buffer_new(rows * RT_CLASSES),
      .losses = rt_buffer_new(rows),
      .batch_statistics = rt_buffer_new(RT_STATISTICS),
      .column_means = rt_buffer_new(2 * RT_HIDDEN),
      .host_floats = runtime_alloc(sizeof(float) * rows * RT_FEATURES),
      .host_labels = runtime_alloc(sizeof(int) * rows),
  };
  model->hidden.dropout_keys = model->dropout_keys;
  model->hidden.gain = model->parameters + NORM_GAIN;
  model->hidden.bias = model->parameters + NORM_BIAS;
  model->hidden.gradient_mean = model->column_means;
  model->hidden.gradient_slope = model->column_means + RT_HIDDEN;
  initialise(model);
  return model;
}

void rt_model_free(RtModel *model) {
  const Hidden *hidden = &model->hidden;
  void *on_device[] = {
      model->parameters, model->gradients, model->statistics, hidden->normalized,      hidden->activation,
      hidden->kept,      hidden->output,   hidden->gradient,  model->dropout_keys,     model->labels,
      model->features,   model->logits,    model->losses,     model->batch_statistics, model->column_means};
  for (size_t i = 0; i < sizeof on_device / sizeof *on_device; i++) backend_free(on_device[i]);
  free(model->host_floats);
  free(model->host_labels);
  free(model);
}

float *rt_parameters(const RtModel *model) { return model->parameters; }

float *rt_gradients(const RtModel *model) { return model->gradients; }

float *rt_statistics(const RtModel *model) { return model->statistics; }

void rt_set_data_group(RtModel *model, RtGroup *group) { model->data_group = group; }

void rt_set_tensor_group(RtModel *model, RtGroup *group) {
  if (rt_group_size(group) > RT_HIDDEN)
    runtime_fail("%d ranks cannot share a model of %d hidden units", rt_group_size(group), RT_HIDDEN);
  model->tensor_group = group;
  model->hidden.part = rt_group_rank(group);
  model->hidden.parts = rt_group_size(group);
}

void rt_set_training(RtModel *model, bool training) { model->is_training = training; }

void rt_seed_dropout(RtModel *model, unsigned seed) { model->dropout_seed = seed; }

void rt_zero_gradients(RtModel *model) { rt_scale(model->gradients, RT_PARAMETERS, 0); }

static Matrix matrix(const float *values, int columns) { return (Matrix){values, columns, 1}; }

static Matrix transposed(const float *values, int columns) { return (Matrix){values, 1, columns}; }

static void run_multiply(int rows, Multiply product) {
  backend_run((Kernel){KERNEL_MULTIPLY, rows * product.columns, .multiply = product});
}

static void sum_over_parts(const RtModel *model, float *values, int count) {
  if (model->tensor_group) rt_group_all_reduce(model->tensor_group, values, count, RT_SUM);
}

float rt_gradient_norm(RtModel *model) {
  float square;
  int counted = model->hidden.part == 0 ? RT_PARAMETERS : LAST_BIAS; // every part has the last bias
  run_multiply(1, (Multiply){model->column_means, matrix(model->gradients, RT_PARAMETERS), matrix(model->gradients, 1),
                             .columns = 1, .depth = counted, .factor = 1});
  sum_over_parts(model, model->column_means, 1);
  rt_download(&square, model->column_means, 1);
  return sqrtf(square);
}

void rt_clip_gradients(RtModel *model, float longest) {
  float norm = rt_gradient_norm(model);
  if (norm > longest) rt_scale(model->gradients, RT_PARAMETERS, longest / norm);
}

static void run_combine(int count, Combine sum) { backend_run((Kernel){KERNEL_COMBINE, count, .combine = sum}); }

static void run_column_mean(const RtModel *model, float *out, const float *values, const float *weights, int columns) {
  backend_run((Kernel){KERNEL_COLUMN_MEAN, columns, .column_mean = {out, values, weights, model->rows, columns}});
}

static void run_hidden(const RtModel *model, KernelKind kind) {
  backend_run((Kernel){kind, model->rows * RT_HIDDEN, .hidden = model->hidden});
}

static void share_means(const RtModel *model, float *means, int count) {
  if (model->options.sync_batch_norm) rt_group_all_reduce(model->data_group, means, count, RT_AVERAGE);
}

static void load_batch(RtModel *model, RtBatch batch) {
  for (int row = 0; row < batch.count; row++) {
    int label = rt_sample(batch.samples[row], model->host_floats + row * RT_FEATURES);
    model->host_labels[row] = batch.is_padding && batch.is_padding[row] ? NO_LABEL : label;
  }
  rt_upload(model->features, model->host_floats, batch.count * RT_FEATURES);
  backend_upload(model->labels, model->host_labels, batch.count * sizeof(int));
  backend_upload(model->dropout_keys, batch.dropout_keys ? batch.dropout_keys : batch.samples,
                 batch.count * sizeof(int));
}

// Measures the batch, centres it, and moves the running statistics towards it.
static void center_on_batch(RtModel *model) {
  int population = model->rows * (model->options.sync_batch_norm ? rt_group_size(model->data_group) : 1);
  if (population < 2) runtime_fail("batch norm needs at least 2 samples in train mode");
  float *mean = model->batch_statistics, *variance = mean + RT_HIDDEN, *values = model->hidden.normalized;
  run_column_mean(model, mean, values, NULL, RT_HIDDEN);
  share_means(model, mean, RT_HIDDEN);
  run_hidden(model, KERNEL_CENTER);
  run_column_mean(model, variance, values, values, RT_HIDDEN);
  share_means(model, variance, RT_HIDDEN);

  float unbiased = (float)population / (float)(population - 1), old_share = 1 - STATISTICS_MOMENTUM;
  run_combine(RT_HIDDEN, (Combine){model->statistics, mean, STATISTICS_MOMENTUM, old_share});
  run_combine(RT_HIDDEN, (Combine){model->statistics + RT_HIDDEN, variance, STATISTICS_MOMENTUM * unbiased, old_share});
}

static double mean_loss(RtModel *model) {
  rt_download(model->host_floats, model->losses, model->rows);
  double sum = 0;
  for (int row = 0; row < model->rows; row++) sum += model->host_floats[row];
  return sum / model->rows;
}

double rt_forward_batch(RtModel *model, RtBatch batch) {
  int count = batch.count;
  if (count < 1 || count > model->options.largest_batch)
    runtime_fail("this model takes batches of 1 to %d samples, not %d", model->options.largest_batch, count);
  Hidden *hidden = &model->hidden;
  model->rows = count;
  model->used_batch_statistics = model->is_training;
  hidden->mean = model->is_training ? model->batch_statistics : model->statistics;
  hidden->variance = hidden->mean + RT_HIDDEN;
  hidden->dropout = model->is_training ? model->options.dropout : 0;
  hidden->dropout_seed = model->dropout_seed;
  load_batch(model, batch);

  run_multiply(count, (Multiply){hidden->normalized, matrix(model->features, RT_FEATURES),
                                 transposed(model->parameters + FIRST_WEIGHTS, RT_FEATURES), .columns = RT_HIDDEN,
                                 .depth = RT_FEATURES, .factor = 1});
  if (model->is_training)
    center_on_batch(model);
  else
    run_hidden(model, KERNEL_CENTER);
  run_hidden(model, KERNEL_ACTIVATE);
  const float *bias = hidden->part == 0 ? model->parameters + LAST_BIAS : NULL; // once in the parts' sum
  run_multiply(count, (Multiply){model->logits, matrix(hidden->output, RT_HIDDEN),
                                 transposed(model->parameters + LAST_WEIGHTS, RT_HIDDEN), bias, .columns = RT_CLASSES,
                                 .depth = RT_HIDDEN, .factor = 1});
  sum_over_parts(model, model->logits, count * RT_CLASSES);
  backend_run((Kernel){KERNEL_CROSS_ENTROPY, count, .cross_entropy = {model->logits, model->losses, model->labels}});
  return mean_loss(model);
}

double rt_forward(RtModel *model, const int *samples, int count) {
  return rt_forward_batch(model, (RtBatch){.samples = samples, .count = count});
}

const float *rt_dropout_factors(const RtModel *model) { return model->hidden.kept; }

static void batch_norm_backward(RtModel *model) {
  const Hidden *hidden = &model->hidden;
  float *mean = model->column_means, *slope = mean + RT_HIDDEN;
  run_column_mean(model, mean, hidden->gradient, NULL, RT_HIDDEN);
  run_column_mean(model, slope, hidden->gradient, hidden->normalized, RT_HIDDEN);
  run_combine(RT_HIDDEN, (Combine){model->gradients + NORM_BIAS, mean, (float)model->rows, 1});
  run_combine(RT_HIDDEN, (Combine){model->gradients + NORM_GAIN, slope, (float)model->rows, 1});
  if (model->used_batch_statistics)
    share_means(model, model->column_means, 2 * RT_HIDDEN);
  else
    rt_scale(model->column_means, 2 * RT_HIDDEN, 0); // running statistics do not depend on the batch
  run_hidden(model, KERNEL_NORMALIZE_BACKWARD);
}

void rt_backward(RtModel *model, float factor) {
  if (!model->rows) runtime_fail("a backward pass needs a forward pass before it");
  const Hidden *hidden = &model->hidden;
  float per_sample = factor / (float)model->rows;

  run_column_mean(model, model->column_means, model->logits, NULL, RT_CLASSES);
  run_combine(RT_CLASSES, (Combine){model->gradients + LAST_BIAS, model->column_means, factor, 1});
  run_multiply(RT_CLASSES, (Multiply){model->gradients + LAST_WEIGHTS, transposed(model->logits, RT_CLASSES),
                                      matrix(hidden->output, RT_HIDDEN), .columns = RT_HIDDEN, .depth = model->rows,
                                      .factor = per_sample, .accumulates = true});
  run_multiply(model->rows, (Multiply){hidden->gradient, matrix(model->logits, RT_CLASSES),
                                       matrix(model->parameters + LAST_WEIGHTS, RT_HIDDEN), .columns = RT_HIDDEN,
                                       .depth = RT_CLASSES, .factor = per_sample});
  run_hidden(model, KERNEL_ACTIVATE_BACKWARD);
  batch_norm_backward(model);
  run_multiply(RT_HIDDEN, (Multiply){model->gradients + FIRST_WEIGHTS, transposed(hidden->gradient, RT_HIDDEN),
                                     matrix(model->features, RT_FEATURES), .columns = RT_FEATURES, .depth = model->rows,
                                     .factor = 1, .accumulates = true});
}
