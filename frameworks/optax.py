"""Optax. A chain of transformations is taken for the optimizer in it."""

import jax
import optax as _self
import ranklint as rl

losses = schedules = _self


class GradientTransformation:
    def __init__(self, learning_rate: rl.Value = None, family: rl.Value = "") -> None:
        self._rate = learning_rate
        self._family = family

    def init(self, params: rl.Value) -> rl.Value:
        return rl.derive()

    def update(
        self, updates: rl.Value, state: rl.Value = None, params: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        if self._rate is not None:
            is_schedule = rl.is_seen(self._rate) and callable(self._rate)
            rl.rate(self, amount=self._rate(rl.counter()) if is_schedule else self._rate)
        jax._step(self, updates, self._family)
        return rl.derive(), rl.derive()


def constant_schedule(value: rl.Value) -> rl.Value:
    return lambda count: value


def sgd(learning_rate: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return GradientTransformation(learning_rate, "sgd")


def adam(learning_rate: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return GradientTransformation(learning_rate, "adaptive")


adamw = adamax = adagrad = adadelta = adafactor = rmsprop = lamb = lars = lion = radam = nadam = adam


def chain(*args: rl.Value) -> rl.Value:
    for transformation in args:
        if rl.has_world_size(transformation):
            return GradientTransformation(rl.derive(rl.world_size()))
    for transformation in args:
        if rl.is_seen(transformation) and isinstance(transformation, GradientTransformation):
            return transformation
    return GradientTransformation()


def MultiSteps(opt: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return chain(opt)


def apply_updates(params: rl.Value, updates: rl.Value) -> rl.Value:
    return params


def softmax_cross_entropy(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.sample_losses(args, kwargs)


softmax_cross_entropy_with_integer_labels = sigmoid_binary_cross_entropy = softmax_cross_entropy
l2_loss = squared_error = huber_loss = softmax_cross_entropy
