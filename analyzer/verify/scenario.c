#include "verify/scenario.h"

// Near the best rate for a few ranks, or a bug that enlarges the step would train better than the oracle.
// A later flag wins, so a scenario can set another.
#define RATE 0.8
// A drift or a shift of this size is thousands of times what rounding gives.
#define NOTICEABLE 0.01

const char *scenario_common_flags(Arena *arena, int ranks, int running) {
  int global_batch = ranks * BATCH_PER_RANK;
  return arena_format(arena, "--epochs %d --samples %d --batch %d --rate %g", EPOCHS, STEPS_PER_EPOCH * global_batch,
                      global_batch / running, RATE);
}

Scenarios scenarios_for(Arena *arena, int ranks) {
  int global_batch = ranks * BATCH_PER_RANK;
  const char *summed_global_mean = arena_format(arena, "--reduce sum --loss-divisor %d", global_batch);
  const Scenario table[] = {
      {"missing-global-average", "gradients of each rank's mean loss are summed",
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
      {"unscaled-learning-rate", "the optimizer gets the rate from before its scaling by the world size",
       arena_format(arena, "the step is 1/%d of what was meant", ranks), &STEP_RATIO, 1.0 / ranks,
       .bug_flags = arena_format(arena, "--rate %.9g", RATE / ranks), .fix_flags = ""},
      {"double-scaled-learning-rate", "the rate is scaled by the world size twice",
       arena_format(arena, "the step is %d times what was meant", ranks), &STEP_RATIO, ranks,
       .bug_flags = arena_format(arena, "--rate %.9g", RATE * ranks), .fix_flags = ""},
      {"missing-set-epoch", "the sampler is never given the epoch", "every epoch has the same order", &DISTINCT_ORDERS,
       1, .bug_flags = "--no-set-epoch", .fix_flags = ""},
      {"train-in-eval-mode", "nothing returns the model to train mode after validation",
       "every epoch after the first trains in eval mode", &FROZEN_STEPS, (EPOCHS - 1) * STEPS_PER_EPOCH,
       .bug_flags = "--no-train-mode", .fix_flags = ""},
      {"eval-in-train-mode", "validation runs in train mode", "batch norm learns from the validation data",
       &VALIDATION_SHIFT, NOTICEABLE, .is_minimum = true, .bug_flags = "--no-eval-mode", .fix_flags = ""},
      {"rank-divergent-collective", "only rank 0 enters the barrier after each epoch",
       "the job hangs after the first epoch", &STEPS_FINISHED, STEPS_PER_EPOCH, .hangs = true,
       .bug_flags = "--barrier rank-0", .fix_flags = "--barrier all-ranks"},
      // With one rank late, the all-reduce cannot win the race by luck.
      {"unawaited-collective", "the optimizer steps before the all-reduce is awaited", "the replicas drift apart",
       &REPLICA_DRIFT, NOTICEABLE, .is_minimum = true, .bug_flags = "--straggle 5 --wait after-step",
       .fix_flags = "--straggle 5 --wait before-step"},
  };
  Scenarios scenarios = {0};
  for (size_t i = 0; i < COUNT_OF(table); i++) PUSH(arena, scenarios, table[i]);
  return scenarios;
}
