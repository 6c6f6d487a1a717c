#include "rules/rules.h"

#include "trace/coverage.h"

extern const Rule missing_global_average, batch_size_as_sample_weight, missing_gradient_sync, missing_initial_broadcast,
    double_reduction, unscaled_accumulation, unscaled_learning_rate, double_scaled_learning_rate, missing_set_epoch,
    unsharded_data, double_sharded_data, rank_dependent_shuffle, local_rank_as_global, train_in_eval_mode,
    eval_in_train_mode, unsynced_batchnorm, clip_before_unscale, scaler_protocol, autocast_unsafe_loss,
    zero_weight_loss, rank_divergent_collective, unawaited_collective, unreduced_metric, unguarded_checkpoint,
    missing_zero_grad, variable_outside_scope, forward_outside_tape, loss_broadcast, mean_of_token_means,
    uneven_rank_batches, incomplete_resume, schedule_length_mismatch, unsynced_buffer_update, same_seed_every_rank,
    duplicated_worker_data, shard_local_grad_norm, misplaced_clip, optimizer_before_sharding,
    uninitialized_after_to_empty, low_precision_update, prng_key_reuse, model_parallel_data_mismatch,
    inconsistent_checkpoint;

const Rule *const rules[] = {
    &missing_global_average,
    &batch_size_as_sample_weight,
    &missing_gradient_sync,
    &missing_initial_broadcast,
    &double_reduction,
    &unscaled_accumulation,
    &unscaled_learning_rate,
    &double_scaled_learning_rate,
    &missing_set_epoch,
    &unsharded_data,
    &double_sharded_data,
    &rank_dependent_shuffle,
    &local_rank_as_global,
    &train_in_eval_mode,
    &eval_in_train_mode,
    &unsynced_batchnorm,
    &clip_before_unscale,
    &scaler_protocol,
    &autocast_unsafe_loss,
    &zero_weight_loss,
    &rank_divergent_collective,
    &unawaited_collective,
    &unreduced_metric,
    &unguarded_checkpoint,
    &missing_zero_grad,
    &variable_outside_scope,
    &forward_outside_tape,
    &loss_broadcast,
    &mean_of_token_means,
    &uneven_rank_batches,
    &incomplete_resume,
    &schedule_length_mismatch,
    &unsynced_buffer_update,
    &same_seed_every_rank,
    &duplicated_worker_data,
    &shard_local_grad_norm,
    &misplaced_clip,
    &optimizer_before_sharding,
    &uninitialized_after_to_empty,
    &low_precision_update,
    &prng_key_reuse,
    &model_parallel_data_mismatch,
    &inconsistent_checkpoint,
    &unused_ignore,
};
const unsigned rule_count = COUNT_OF(rules);

const char *const rule_families[] = {"gradient",  "rate",       "data",       "randomness", "model",
                                     "precision", "collective", "checkpoint", "comment"};
const unsigned rule_family_count = COUNT_OF(rule_families);

unsigned rule_needs(const Rule *rule) {
  enum {
    BACKWARD = 1 << PART_BACKWARD,
    MODEL = BACKWARD | 1 << PART_MODEL,
    DATA = BACKWARD | 1 << PART_DATA,
    STEP = BACKWARD | 1 << PART_STEP,
    SYNC = STEP | 1 << PART_SYNC,
    SCALE = SYNC | 1 << PART_SCALE,
  };
  static const struct {
    const Rule *rule;
    unsigned parts;
  } needs[] = {
      {&missing_global_average, SCALE},
      {&double_reduction, SCALE},
      {&missing_gradient_sync, SYNC | MODEL},
      {&missing_initial_broadcast, SYNC | MODEL},
      {&unscaled_learning_rate, SYNC},
      {&double_scaled_learning_rate, SYNC},
      {&unscaled_accumulation, STEP},
      {&missing_zero_grad, STEP},
      {&scaler_protocol, STEP},
      {&clip_before_unscale, STEP},
      {&missing_set_epoch, DATA},
      {&unsharded_data, DATA | 1 << PART_SYNC},
      {&double_sharded_data, DATA},
      {&train_in_eval_mode, MODEL},
      {&eval_in_train_mode, MODEL},
      {&unsynced_batchnorm, MODEL},
      {&zero_weight_loss, BACKWARD},
      {&mean_of_token_means, STEP},
      {&misplaced_clip, STEP},
      {&schedule_length_mismatch, STEP},
      {&incomplete_resume, STEP},
      {&uneven_rank_batches, DATA | 1 << PART_SYNC},
  };
  for (size_t i = 0; i < COUNT_OF(needs); i++)
    if (needs[i].rule == rule) return needs[i].parts;
  return 0;
}
