#include "rules/rules.h"

#include "trace/query.h"

extern const Rule missing_global_average, batch_size_as_sample_weight, missing_gradient_sync, missing_initial_broadcast,
    double_reduction, unscaled_accumulation, unscaled_learning_rate, double_scaled_learning_rate, missing_set_epoch,
    unsharded_data, double_sharded_data, rank_dependent_shuffle, local_rank_as_global, train_in_eval_mode,
    eval_in_train_mode, unsynced_batchnorm, clip_before_unscale, scaler_protocol, autocast_unsafe_loss,
    zero_weight_loss, rank_divergent_collective, unawaited_collective, unreduced_metric, unguarded_checkpoint,
    missing_zero_grad, variable_outside_scope, forward_outside_tape, loss_broadcast;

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
    &unused_ignore,
};
const unsigned rule_count = COUNT_OF(rules);

Severity severity_on_several_ranks(Trace *trace) {
  return trace_is_written_for_one_rank(trace) ? SEVERITY_ADVICE : SEVERITY_WARNING;
}
