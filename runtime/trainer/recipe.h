// How to train, as the command line says. The defaults are correct; flags bring in the mistakes that rules describe.
#pragma once

#include <stdbool.h>

enum { OPTIMIZER_SGD, OPTIMIZER_ADAM };
enum { REDUCE_AVERAGE, REDUCE_SUM, REDUCE_NONE };
enum { WAIT_AT_ONCE, WAIT_BEFORE_STEP, WAIT_AFTER_STEP };
enum { BARRIER_NONE, BARRIER_ALL_RANKS, BARRIER_RANK_0 };

typedef struct {
  int epochs, samples, batch, accumulate, loss_divisor, straggle_milliseconds;
  int optimizer, reduce, wait, barrier;
  double rate, momentum, dropout, loss_scale, sample_weight;
  bool local_batch_norm, no_broadcast, no_set_epoch, no_eval_mode, no_train_mode;
  bool dump, probe;
} Recipe;

// Ends the process after printing the help, or a complaint.
Recipe recipe_read(int argc, char **argv);
