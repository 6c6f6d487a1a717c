import ranklint as rl

softmax_cross_entropy_with_logits = sparse_softmax_cross_entropy_with_logits = rl.sample_losses
sigmoid_cross_entropy_with_logits = weighted_cross_entropy_with_logits = ctc_loss = rl.sample_losses
l2_loss = rl.unknown_reduction


def compute_average_loss(
    per_example_loss: rl.Value, sample_weight: rl.Value = None, global_batch_size: rl.Value = None
) -> rl.Value:
    if sample_weight is not None:
        rl.weigh(None, per_example_loss, amount=sample_weight)
    # A setting might be None as well, but that would hide what happens with the number that it is meant to hold.
    if not (rl.known(sample_weight) and sample_weight is None):
        per_example_loss = per_example_loss * sample_weight
    # It refuses a scalar, so the first axis is there.
    total = rl.total(per_example_loss, 0)
    if rl.known(global_batch_size) and global_batch_size is None:
        return rl.divide(total, rl.first_axis(rl.samples()) * rl.world_size())
    return rl.per_global_batch(total, global_batch_size)


def scale_regularization_loss(regularization_loss: rl.Value) -> rl.Value:
    return rl.divide(rl.gather(regularization_loss), rl.world_size())
