#include "verify/scenario.h"

#include <math.h>

// Near the best rate for a few ranks, or a bug that enlarges the step would train better than the oracle.
// A later flag wins, so a scenario can set another.
#define RATE 0.8
// A drift or a shift of this size is thousands of times what rounding gives.
#define NOTICEABLE 0.01
// Shorter than the first gradient, so that the oracle clips it too.
#define CLIP 0.1
// Adam's steps shrink as the gradients disagree with each other. By how much depends on the data.
#define LONGER_STEP 1.1

// The scale is the one that PyTorch's `GradScaler` starts with.
enum { ACCUMULATED = 5, LOSS_SCALE = 65536 };
enum { MOST_LONG_SHARDS = 32 };

const char *scenario_common_flags(Arena *arena, MeshShape mesh, MeshShape running) {
  int global_batch = mesh.data * BATCH_PER_RANK;
  return arena_format(arena, "--epochs %d --samples %d --batch %d --rate %g%s", EPOCHS, STEPS_PER_EPOCH * global_batch,
                      global_batch / running.data, RATE,
                      running.tensor > 1 ? arena_format(arena, " --tensor-parallel %d", running.tensor) : "");
}

Scenarios scenarios_for(Arena *arena, MeshShape mesh) {
  int ranks = mesh.data; // every claim is about the data axis
  bool has_groups = mesh.tensor > 1;
  int global_batch = ranks * BATCH_PER_RANK;
  const char *summed_global_mean = arena_format(arena, "--reduce sum --loss-divisor %d", global_batch);
  int samples = STEPS_PER_EPOCH * global_batch, machine_size = (ranks + 1) / 2;
  int steps = EPOCHS * STEPS_PER_EPOCH, steps_in_a_shard = (STEPS_PER_EPOCH + ranks - 1) / ranks;
  double missed_by_all = pow(1 - 1.0 / ranks, ranks), on_second_machine = 1 - (double)machine_size / ranks;
  const Scenario table[] = {
      {"missing-global-average",
       arena_format(arena, "gradients of each rank's mean loss are summed%s", has_groups ? " over the data axis" : ""),
       arena_format(arena, "the gradient is %d times too large", ranks), &GRADIENT_RATIO, ranks,
       .bug_flags = "--reduce sum", .fix_flags = summed_global_mean},
      {"batch-size-as-sample-weight", "the global batch size is passed as the samples' weight",
       arena_format(arena, "the gradient is %d times too large", global_batch), &GRADIENT_RATIO, global_batch,
       .bug_flags = arena_format(arena, "%s --sample-weight %d", summed_global_mean, global_batch),
       .fix_flags = summed_global_mean},
      {"missing-gradient-sync", "each rank steps on its own gradients", "the replicas drift apart", &REPLICA_DRIFT,
       NOTICEABLE, .is_minimum = true, .bug_flags = "--reduce none", .fix_flags = "--reduce average"},
      {"missing-initial-broadcast", "each rank keeps its own initial weights", "the replicas never agree",
       &REPLICA_DRIFT, NOTICEABLE, .is_minimum = true, .bug_flags = "--no-broadcast", .fix_flags = ""},
      {"double-reduction", "the mean loss is divided by the world size, and gradients are averaged",
       arena_format(arena, "the gradient is 1/%d of what it should be", ranks), &GRADIENT_RATIO, 1.0 / ranks,
       .bug_flags = arena_format(arena, "--reduce average --loss-divisor %d", global_batch),
       .fix_flags = "--reduce average"},
      {"unscaled-accumulation", arena_format(arena, "%d mean losses are accumulated and never divided", ACCUMULATED),
       arena_format(arena, "the gradient is %d times too large", ACCUMULATED), &GRADIENT_RATIO, ACCUMULATED,
       .bug_flags = "--sum-accumulated", .fix_flags = "",
       .shared_flags = arena_format(arena, "--accumulate %d --samples %d", ACCUMULATED, ACCUMULATED * samples)},
      {"unscaled-learning-rate", "the optimizer gets the rate from before its scaling by the world size",
       arena_format(arena, "the step is 1/%d of what was meant", ranks), &STEP_RATIO, 1.0 / ranks,
       .bug_flags = arena_format(arena, "--rate %.9g", RATE / ranks), .fix_flags = ""},
      {"double-scaled-learning-rate", "the rate is scaled by the world size twice",
       arena_format(arena, "the step is %d times what was meant", ranks), &STEP_RATIO, ranks,
       .bug_flags = arena_format(arena, "--rate %.9g", RATE * ranks), .fix_flags = ""},
      {"missing-set-epoch", "the sampler is never given the epoch", "every epoch has the same order", &DISTINCT_ORDERS,
       1, .bug_flags = "--no-set-epoch", .fix_flags = ""},
      {"unsharded-data", "every rank draws all of the samples in one order",
       arena_format(arena, "%d ranks do the work of one", ranks), &BATCH_RATIO, 1.0 / ranks,
       .bug_flags = "--shard none", .fix_flags = ""},
      {"double-sharded-data", "the sampler splits data that is split by rank already",
       arena_format(arena, "an epoch sees 1/%d of the samples", ranks), &SAMPLES_LEFT_OUT, 1 - 1.0 / ranks,
       .bug_flags = "--shard twice", .fix_flags = "",
       .shared_flags = arena_format(arena, "--samples %d", steps_in_a_shard * ranks * global_batch)},
      {"rank-dependent-shuffle", "each rank takes its part of another order",
       arena_format(arena, "an epoch leaves out about %.0f%% of the samples", 100 * missed_by_all), &SAMPLES_LEFT_OUT,
       missed_by_all, .spread = 0.15, .bug_flags = "--shuffle-by-rank", .fix_flags = ""},
      {"local-rank-as-global", "the ranks of two machines pick their shards by their local rank",
       arena_format(arena, "an epoch leaves out %.0f%% of the samples", 100 * on_second_machine), &SAMPLES_LEFT_OUT,
       on_second_machine, .bug_flags = arena_format(arena, "--shard by-local-rank --machine-size %d", machine_size),
       .fix_flags = ""},
      {"train-in-eval-mode", "nothing returns the model to train mode after validation",
       "every epoch after the first trains in eval mode", &FROZEN_STEPS, (EPOCHS - 1) * STEPS_PER_EPOCH,
       .bug_flags = "--no-train-mode", .fix_flags = ""},
      {"eval-in-train-mode", "validation runs in train mode", "batch norm learns from the validation data",
       &VALIDATION_SHIFT, NOTICEABLE, .is_minimum = true, .bug_flags = "--no-eval-mode", .fix_flags = ""},
      {"unsynced-batchnorm", arena_format(arena, "batch norm sees only a rank's own %d samples", BATCH_PER_RANK),
       "each rank normalises by other statistics", &STATISTICS_DRIFT, NOTICEABLE, .is_minimum = true,
       .bug_flags = "--local-batch-norm", .fix_flags = ""},
      {"clip-before-unscale", "gradients are clipped while the loss scale multiplies them",
       arena_format(arena, "the gradient is 1/%d of what it should be", LOSS_SCALE), &GRADIENT_RATIO, 1.0 / LOSS_SCALE,
       .bug_flags = "--unscale after-clip", .fix_flags = "--unscale before-clip",
       .shared_flags = arena_format(arena, "--loss-scale %d --clip %g", LOSS_SCALE, CLIP)},
      {"scaler-protocol", "the loss is scaled, and the optimizer steps with no unscaling",
       arena_format(arena, "the gradient is %d times too large", LOSS_SCALE), &GRADIENT_RATIO, LOSS_SCALE,
       .bug_flags = arena_format(arena, "--loss-scale %d --unscale never", LOSS_SCALE),
       .fix_flags = arena_format(arena, "--loss-scale %d", LOSS_SCALE)},
      {"rank-divergent-collective",
       has_groups ? "a tensor group's barrier is under a test of the tensor axis, not the data axis"
                  : "only rank 0 enters the barrier after each epoch",
       "the job hangs after the first epoch", &STEPS_FINISHED, STEPS_PER_EPOCH, .hangs = true,
       .bug_flags = has_groups ? "--barrier first-part" : "--barrier rank-0",
       .fix_flags = has_groups ? "--barrier first-replica" : "--barrier all-ranks"},
      // With one rank late, the all-reduce cannot win the race by luck.
      {"unawaited-collective", "the optimizer steps before the all-reduce is awaited", "the replicas drift apart",
       &REPLICA_DRIFT, NOTICEABLE, .is_minimum = true, .bug_flags = "--straggle 5 --wait after-step",
       .fix_flags = "--straggle 5 --wait before-step"},
      {"unreduced-metric", "each rank lowers its rate when its own loss rises", "the replicas drift apart",
       &REPLICA_DRIFT, NOTICEABLE, .is_minimum = true, .bug_flags = "--plateau own-loss", .fix_flags = "",
       .shared_flags = "--plateau average-loss"},
      {"missing-zero-grad", "the gradients are never cleared", "each step applies all of the last one's again",
       &LEFTOVER_GRADIENT, 1, .bug_flags = "--no-zero-gradients", .fix_flags = ""},
      {"mean-of-token-means",
       "each rank divides by its own count of tokens, and every second one has a quarter as many",
       "the gradient leans towards the short batches", &GRADIENT_ERROR, NOTICEABLE, .is_minimum = true,
       .bug_flags = "--token-count pass", .fix_flags = "--token-count step",
       .shared_flags = arena_format(arena, "--sequence %d", BATCH_PER_RANK)},
      {"uneven-rank-batches", "the first rank has one batch more, and each rank trains until its own data ends",
       "the job hangs at the end of the first epoch", &STEPS_FINISHED, STEPS_PER_EPOCH, .hangs = true,
       .bug_flags = "--remainder until-own-end", .fix_flags = "--remainder until-any-ends",
       .shared_flags = arena_format(arena, "--samples %d", samples + BATCH_PER_RANK)},
      {"incomplete-resume", "a resumed job restores the weights and the step, but not Adam's state",
       "its first step moves every weight by the full rate", &RESUMED_STEP_RATIO, LONGER_STEP, .is_minimum = true,
       .bug_flags = arena_format(arena, "--resume-after %d --restore weights", EPOCHS_BEFORE_RESUME),
       .fix_flags = arena_format(arena, "--resume-after %d --restore all", EPOCHS_BEFORE_RESUME),
       .shared_flags = "--optimizer adam --rate 0.03"},
      {"schedule-length-mismatch",
       arena_format(arena, "a schedule as long as the training advances %d times a step", ranks),
       arena_format(arena, "the rate is 0 after 1/%d of the steps", ranks), &MOVING_STEPS, ceil((double)steps / ranks),
       .bug_flags = arena_format(arena, "--advances %d", ranks),
       .fix_flags = arena_format(arena, "--advances %d --schedule %d", ranks, steps * ranks),
       .shared_flags = arena_format(arena, "--schedule %d", steps)},
      // Two samples may get one mask by chance, and least often where half of the units are dropped.
      {"same-seed-every-rank", "every rank draws its dropout masks from one seed",
       arena_format(arena, "a step has 1/%d as many different masks", ranks), &MASK_RATIO, 1.0 / ranks, .spread = 0.15,
       .bug_flags = "--noise shared", .fix_flags = "", .shared_flags = "--dropout 0.5 --noise by-rank"},
      // More ranks have shorter shards, and each must be long enough to be clipped. One of a few numbers may not be.
      {"shard-local-grad-norm", "each rank clips its shard of the gradient by that shard's norm",
       arena_format(arena, "the gradient is the square root of %d times the limit", ranks), &GRADIENT_RATIO,
       sqrt(ranks), .spread = ranks > MOST_LONG_SHARDS ? 0.15 : 0, .bug_flags = "--clip-norm own-shard",
       .fix_flags = "--clip-norm all-shards", .shared_flags = arena_format(arena, "--clip %.9g", CLIP / ranks)},
  };
  Scenarios scenarios = {0};
  for (size_t i = 0; i < COUNT_OF(table); i++) PUSH(arena, scenarios, table[i]);
  return scenarios;
}
