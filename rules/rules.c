#include "rules/rules.h"

extern const Rule missing_global_average, batch_size_as_sample_weight, missing_gradient_sync, double_reduction,
    unscaled_learning_rate, double_scaled_learning_rate, missing_set_epoch, train_in_eval_mode, eval_in_train_mode,
    missing_initial_broadcast, rank_divergent_collective, unawaited_collective;

const Rule *const rules[] = {
    &missing_global_average, &batch_size_as_sample_weight, &missing_gradient_sync,       &missing_initial_broadcast,
    &double_reduction,       &unscaled_learning_rate,      &double_scaled_learning_rate, &missing_set_epoch,
    &train_in_eval_mode,     &eval_in_train_mode,          &rank_divergent_collective,   &unawaited_collective,
};
const unsigned rule_count = COUNT_OF(rules);
