"""At its default reduction, in a custom step on several replicas, a loss object raises in Keras 2, is a mean over one
replica's batch up to Keras 3.7, and is divided by the number of replicas from 3.8 on."""

import ranklint as rl
from tensorflow import distribute

from ._version import version

_SCALES_SINCE = 308
_AVERAGE_LAST_AXIS = (
    "mean_squared_error", "mean_absolute_error", "binary_crossentropy", "huber", "mse", "mae",
    "MeanSquaredError", "MeanAbsoluteError", "BinaryCrossentropy", "Huber", "MSE", "MAE",
)  # fmt: skip


class Reduction:
    NONE = "none"
    SUM = "sum"
    AUTO = SUM_OVER_BATCH_SIZE = "sum_over_batch_size"


def _per_sample(name: rl.Value, y_true: rl.Value, y_pred: rl.Value) -> rl.Value:
    losses = rl.sample_losses(y_true, y_pred)
    if name in _AVERAGE_LAST_AXIS:
        losses = rl.last_axis_mean(rl.last_axis_mean(losses, y_true), y_pred)
    return losses


def _share(mean: rl.Value) -> rl.Value:
    """One replica's share of the global mean."""
    return rl.divide(mean, rl.world_size(), implicit=True) if distribute._Current.replicated else mean


class Loss:
    reduction = Reduction.AUTO

    def __init__(
        self, name: rl.Value = None, reduction: rl.Value = Reduction.AUTO, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        # Keras 2 takes the two in the other order.
        is_swapped = rl.known(name) and name in (Reduction.NONE, Reduction.SUM, Reduction.AUTO, "auto")
        self.reduction = name if is_swapped else reduction

    def call(self, y_true: rl.Value, y_pred: rl.Value) -> rl.Value:
        return rl.opaque_output(y_true, y_pred)

    def __call__(self, y_true: rl.Value, y_pred: rl.Value, sample_weight: rl.Value = None) -> rl.Value:
        return self._reduced(y_true, y_pred, version())

    def _reduced(self, y_true: rl.Value, y_pred: rl.Value, keras: rl.Value) -> rl.Value:
        rl.score(None, y_pred)
        losses = self.call(y_true, y_pred)
        if not rl.known(self.reduction):
            return rl.derive(losses, rl.world_size())
        if self.reduction in ("none", None):
            return losses
        if self.reduction == "sum":
            return rl.total(losses)
        if keras is None and distribute._Current.replicated:
            return rl.derive(losses, rl.world_size())
        mean = rl.mean(losses, remark="at its default reduction, a Keras loss is a mean over this replica's batch")
        return _share(mean) if keras is not None and keras >= _SCALES_SINCE else mean


def _compiled(loss: rl.Value, y_true: rl.Value, y_pred: rl.Value) -> rl.Value:
    """The loss that `compile` was given, as Keras's own step computes it."""
    if rl.is_seen(loss) and isinstance(loss, Loss):
        return loss._reduced(y_true, y_pred, _SCALES_SINCE)
    if rl.is_seen(loss) and callable(loss):
        return _share(rl.mean(loss(y_true, y_pred)))
    rl.score(None, y_pred)
    return _share(rl.mean(rl.sample_losses(y_true, y_pred)))


def __getattr__(name: str) -> rl.Value:
    if name in ("get", "serialize", "deserialize"):
        return rl.unseen()
    if name == name.lower() or (name == name.upper() and name != "CTC"):

        def function(y_true: rl.Value, y_pred: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
            rl.score(None, y_pred)
            return _per_sample(name, y_true, y_pred)

        return function

    class Builtin(Loss):
        def __init__(self, *args: rl.Value, reduction: rl.Value = Reduction.AUTO, **kwargs: rl.Value) -> None:
            self.reduction = rl.setting() if len(args) > 1 or (args and args[0] is not True) else reduction

        def call(self, y_true: rl.Value, y_pred: rl.Value) -> rl.Value:
            return _per_sample(name, y_true, y_pred)

    return Builtin
