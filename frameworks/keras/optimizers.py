import ranklint as rl
from tensorflow import distribute

from . import optimizers as _self
from .layers import Precision

legacy = experimental = _self
LossScaleOptimizer = rl.first


class _Rate:
    """The variable that holds a learning rate."""

    def __init__(self, value: rl.Value) -> None:
        self.assign(value)

    def assign(self, value: rl.Value) -> None:
        self._value = value

    def numpy(self) -> rl.Value:
        return self._value


def _number(rate: rl.Value) -> rl.Value:
    if rl.is_seen(rate) and isinstance(rate, _Rate):
        rate = rate.numpy()
    return rate(rl.counter()) if rl.is_seen(rate) and callable(rate) else rate


class Optimizer:
    _family = "other"
    _usual_rate = 0.001

    def __init__(
        self, learning_rate: rl.Value = None, *args: rl.Value, lr: rl.Value = None, **kwargs: rl.Value
    ) -> None:
        if rl.known(learning_rate) and learning_rate is None:
            learning_rate = self._usual_rate
        self._first = self.lr = self.learning_rate = _Rate(learning_rate if lr is None else lr)
        rl.state("optimizer", type(self), of=self)
        rl.state("rate", self._first._value, of=self)
        rl.state("clip", kwargs.get("global_clipnorm"))
        rl.state("passes", kwargs.get("gradient_accumulation_steps", 1))
        rl.state("divides", "gradient_accumulation_steps" in kwargs)

    def apply_gradients(
        self,
        grads_and_vars: rl.Value,
        name: rl.Value = None,
        experimental_aggregate_gradients: rl.Value = True,
        skip_gradients_aggregation: rl.Value = False,
    ) -> None:
        rl.rate(self, amount=_number(self.learning_rate if self.lr is self._first else self.lr))
        by_hand = rl.caller_mentions("loss_scale|LOSS_SCALE|unscale")
        if Precision.is_float16 and not Precision.is_scaled and not by_hand:
            rl.hazard(self, how="scale")
        if Precision.awaits_unscaling and not by_hand:
            rl.hazard(self, how="unscale")
        Precision.awaits_unscaling = False
        summed = experimental_aggregate_gradients and not skip_gradients_aggregation
        distribute.apply_gradients(self, grads_and_vars, summed, self._family)

    def apply(self, grads: rl.Value, trainable_variables: rl.Value = None) -> None:
        self.apply_gradients([(gradient, None) for gradient in grads])

    def minimize(self, loss: rl.Value, var_list: rl.Value = None, tape: rl.Value = None, **kwargs: rl.Value) -> None:
        Precision.is_scaled = True
        if tape is None:
            rl.backward(None, rl.opaque_output(loss() if rl.is_seen(loss) else loss))
        else:
            self.apply(tape.gradient(loss, var_list))

    def scale_loss(self, loss: rl.Value) -> rl.Value:
        Precision.is_scaled = True
        return loss

    def get_scaled_loss(self, loss: rl.Value) -> rl.Value:
        """Keras 2 leaves the unscaling to the program."""
        Precision.awaits_unscaling = True
        return self.scale_loss(loss)

    def get_unscaled_gradients(self, grads: rl.Value) -> rl.Value:
        Precision.awaits_unscaling = False
        return grads


class SGD(Optimizer):
    _family = "sgd"
    _usual_rate = 0.01


class _Adaptive(Optimizer):
    _family = "adaptive"


class Adam(_Adaptive):
    pass


class AdamW(_Adaptive):
    pass


class Adamax(_Adaptive):
    pass


class Nadam(_Adaptive):
    pass


class Adagrad(_Adaptive):
    pass


class Adadelta(_Adaptive):
    pass


class Adafactor(_Adaptive):
    pass


class RMSprop(_Adaptive):
    pass


class Lion(_Adaptive):
    pass


class Lamb(_Adaptive):
    pass


def _scheduled(shape: rl.Value, rate: rl.Value, length: rl.Value = None) -> rl.Value:
    rl.state("schedule", shape, of=rate)
    rl.state("schedule steps", length, of=rate)
    return rate


class schedules:
    """Only a rate's dependence on the world size matters to us, so a schedule is its starting rate."""

    class LearningRateSchedule:
        pass

    @staticmethod
    def ExponentialDecay(initial_learning_rate: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return _scheduled("a decay", initial_learning_rate)

    PolynomialDecay = InverseTimeDecay = CosineDecayRestarts = ExponentialDecay

    @staticmethod
    def CosineDecay(
        initial_learning_rate: rl.Value,
        decay_steps: rl.Value,
        alpha: rl.Value = 0.0,
        name: rl.Value = None,
        warmup_target: rl.Value = None,
        warmup_steps: rl.Value = 0,
    ) -> rl.Value:
        if warmup_target is None:
            return _scheduled("cosine", initial_learning_rate, decay_steps)
        return _scheduled("warm-up, then cosine", warmup_target, decay_steps)
