// The reference runtime: the parts of a data-parallel trainer, on the CPU with MPI or on GPUs with NCCL. A program
// chooses by the library that it links. mpirun starts either kind; on GPUs so do ranklint-launch, torchrun and srun.
// A call that fails prints why and ends its rank, and the launcher then ends the others.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The world

// Call rt_start before all else, and rt_stop last. They start and stop MPI, which the program may use in between,
// unless the CUDA back end was built without it, or one of the other launchers started the job.
void rt_start(void);
void rt_stop(void);
int rt_rank(void);
int rt_world_size(void);

// Buffers: floats in the device's memory. On the CPU back end they are ordinary arrays.

// Returns zeroes.
float *rt_buffer_new(int count);
void rt_buffer_free(float *buffer);
void rt_upload(float *buffer, const float *host, int count);
void rt_download(float *host, const float *buffer, int count);
void rt_scale(float *buffer, int count, float factor);

// Collectives. Every rank must make the same calls in the same order. They work in place, on buffers.

typedef enum { RT_SUM, RT_AVERAGE } RtReduction;
typedef struct RtRequest RtRequest;

void rt_all_reduce(float *buffer, int count, RtReduction reduction);
// Returns at once. The buffer holds the result only after rt_wait, which also frees the request.
RtRequest *rt_all_reduce_start(float *buffer, int count, RtReduction reduction);
void rt_wait(RtRequest *request);
void rt_broadcast(float *buffer, int count, int root);
void rt_barrier(void);

// Groups: some of the ranks, with collectives of their own. The rows and the columns of a mesh are groups.

typedef struct RtGroup RtGroup;

// All ranks. It lasts until rt_stop.
RtGroup *rt_world(void);
// Every rank of `parent` calls this, and gets the group of those that pass the same color, in their order in `parent`.
RtGroup *rt_group_split(RtGroup *parent, int color);
// Every rank of the group calls this, before rt_stop.
void rt_group_free(RtGroup *group);
int rt_group_rank(const RtGroup *group);
int rt_group_size(const RtGroup *group);

// As above, among the group's ranks alone. `root` is a rank within the group.
void rt_group_all_reduce(RtGroup *group, float *buffer, int count, RtReduction reduction);
RtRequest *rt_group_all_reduce_start(RtGroup *group, float *buffer, int count, RtReduction reduction);
void rt_group_broadcast(RtGroup *group, float *buffer, int count, int root);
void rt_group_barrier(RtGroup *group);

// Data: an endless synthetic classification task. A sample is known by its number, and is the same on every rank.

enum { RT_FEATURES = 8, RT_CLASSES = 4 };

// Writes the sample's features, and returns its class.
int rt_sample(int number, float features[RT_FEATURES]);

// Shuffles the samples 0 to `sample_count` - 1 by its epoch, which starts at 0, and gives each rank its own part of
// each global batch. What does not fill a global batch is left out.
typedef struct RtSampler RtSampler;

RtSampler *rt_sampler_new(int sample_count, int batch_per_rank);
// The same among the ranks of a group, such as the data axis of a mesh.
RtSampler *rt_group_sampler_new(const RtGroup *group, int sample_count, int batch_per_rank);
void rt_sampler_free(RtSampler *sampler);
// Takes part `shard` of `shard_count`, in place of this rank's part of the world size.
void rt_sampler_set_shard(RtSampler *sampler, int shard, int shard_count);
// Deals out the batches that are left over, too. The first shards then have one batch more than the others.
void rt_sampler_keep_remainder(RtSampler *sampler);
void rt_sampler_set_epoch(RtSampler *sampler, int epoch);
int rt_sampler_batch_count(const RtSampler *sampler);
// The numbers of this rank's samples in a batch. They last until the epoch is set again.
const int *rt_sampler_batch(const RtSampler *sampler, int batch);

// The model: linear (no bias), batch norm, tanh, dropout, linear, cross-entropy.

enum {
  RT_HIDDEN = 16,
  // In this order: first weights [hidden][features], batch norm's gain and bias, last weights [classes][hidden], bias.
  RT_PARAMETERS = RT_HIDDEN * RT_FEATURES + 2 * RT_HIDDEN + RT_CLASSES * RT_HIDDEN + RT_CLASSES,
  // Batch norm's running means, then its running variances.
  RT_STATISTICS = 2 * RT_HIDDEN,
};

typedef struct {
  unsigned seed; // of the initial weights
  int largest_batch;
  float dropout;
  // Normalise over all ranks' batches, which must be of one size. In train mode both passes are then collectives.
  bool sync_batch_norm;
} RtModelOptions;

typedef struct RtModel RtModel;

// A new model is in train mode.
RtModel *rt_model_new(RtModelOptions options);
void rt_model_free(RtModel *model);
// Buffers that the model owns.
float *rt_parameters(const RtModel *model);
float *rt_gradients(const RtModel *model);
float *rt_statistics(const RtModel *model);

// The ranks over which batch norm is synchronised, in place of all. The group must outlast the model.
void rt_set_data_group(RtModel *model, RtGroup *group);
// Tensor parallelism: the group's ranks share one model, and must be given the same batches. Its rank r holds the
// hidden units whose number is r modulo its size. The other units' weights stay as they are there, with gradients of 0.
// The forward pass, the norm and clipping are then collectives over the group, which must outlast the model.
void rt_set_tensor_group(RtModel *model, RtGroup *group);

void rt_set_training(RtModel *model, bool training);
// Dropout depends on this seed and on the sample, never on the rank, so any number of ranks can compute one result.
void rt_seed_dropout(RtModel *model, unsigned seed);
// Returns the mean loss of the samples.
double rt_forward(RtModel *model, const int *samples, int count);

// Either of the last two may be NULL.
typedef struct {
  const int *samples;
  int count;
  const int *dropout_keys; // what each row's dropout depends on, in place of its sample
  const bool *is_padding;  // such a row has a loss of 0, but still counts in the mean and for batch norm
} RtBatch;

double rt_forward_batch(RtModel *model, RtBatch batch);
// A buffer of the model's: what dropout multiplied each hidden unit by in the last forward pass, row after row.
const float *rt_dropout_factors(const RtModel *model);
// Adds to the gradients those of `factor` times the last forward pass's mean loss.
void rt_backward(RtModel *model, float factor);
void rt_zero_gradients(RtModel *model);
// The gradients' Euclidean length.
float rt_gradient_norm(RtModel *model);
// Shrinks the gradients to this length, if they are longer.
void rt_clip_gradients(RtModel *model, float longest);

// Optimizers

typedef struct RtOptimizer RtOptimizer;

RtOptimizer *rt_sgd_new(RtModel *model, float rate, float momentum);
RtOptimizer *rt_adam_new(RtModel *model, float rate);
void rt_optimizer_free(RtOptimizer *optimizer);
void rt_set_rate(RtOptimizer *optimizer, float rate);
void rt_scale_rate(RtOptimizer *optimizer, float factor);
// Applies the model's gradients as they are: it neither reduces nor clears them.
void rt_step(RtOptimizer *optimizer);

// All that an optimizer has learnt, on the host. SGD keeps its momentum in `mean`.
typedef struct {
  float mean[RT_PARAMETERS], square[RT_PARAMETERS], rate;
  int steps;
} RtOptimizerState;

void rt_optimizer_save(const RtOptimizer *optimizer, RtOptimizerState *state);
void rt_optimizer_load(RtOptimizer *optimizer, const RtOptimizerState *state);
