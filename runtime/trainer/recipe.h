// How to train, as the command line says. The defaults are correct; flags bring in the mistakes that rules describe.
#pragma once

#include <stdbool.h>

enum { OPTIMIZER_SGD, OPTIMIZER_ADAM };
enum { REDUCE_AVERAGE, REDUCE_SUM, REDUCE_NONE };
enum { WAIT_AT_ONCE, WAIT_BEFORE_STEP, WAIT_AFTER_STEP };
enum { BARRIER_NONE, BARRIER_ALL_RANKS, BARRIER_RANK_0, BARRIER_FIRST_REPLICA, BARRIER_FIRST_PART };
enum { SHARD_BY_RANK, SHARD_BY_LOCAL_RANK, SHARD_TWICE, SHARD_NONE };
enum { UNSCALE_BEFORE_CLIP, UNSCALE_AFTER_CLIP, UNSCALE_NEVER };
enum { PLATEAU_NONE, PLATEAU_AVERAGE_LOSS, PLATEAU_OWN_LOSS };
enum { TOKENS_OF_STEP, TOKENS_OF_PASS };
enum { REMAINDER_DROPPED, REMAINDER_UNTIL_ANY_ENDS, REMAINDER_UNTIL_OWN_END };
enum { RESTORE_ALL, RESTORE_WEIGHTS };
enum { NOISE_BY_SAMPLE, NOISE_BY_RANK, NOISE_SHARED };
enum { NORM_OF_WHOLE, NORM_OF_ALL_SHARDS, NORM_OF_OWN_SHARD };

typedef struct {
  int epochs, samples, batch, accumulate, loss_divisor, straggle_milliseconds, machine_size, tensor_parallel;
  int sequence, resume_after, schedule, advances;
  int optimizer, reduce, wait, barrier, shard, unscale, plateau, token_count, remainder, restore, noise, clip_norm;
  double rate, momentum, dropout, loss_scale, sample_weight, clip;
  bool local_batch_norm, no_broadcast, no_set_epoch, no_eval_mode, no_train_mode;
  bool no_zero_gradients, sum_accumulated, shuffle_by_rank;
  bool dump, probe;
} Recipe;

// Ends the process after printing the help, or a complaint.
Recipe recipe_read(int argc, char **argv);
