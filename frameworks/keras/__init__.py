"""Keras 2 and 3."""

import ranklint as rl
from _seeds import seed_everything

from .layers import Input, Layer, Weights
from .models import Model, Sequential


class backend:
    @staticmethod
    def mean(x: rl.Value, axis: rl.Value = None, keepdims: rl.Value = False) -> rl.Value:
        return rl.mean(x, axis)

    @staticmethod
    def sum(x: rl.Value, axis: rl.Value = None, keepdims: rl.Value = False) -> rl.Value:
        return rl.total(x, axis)

    @staticmethod
    def set_value(x: rl.Value, value: rl.Value) -> None:
        x.assign(value)


ops = backend


class utils:
    @staticmethod
    def set_random_seed(seed: rl.Value) -> None:
        Weights.seed = seed_everything(seed)


class mixed_precision:
    """Scaling and unscaling cancel, so the optimizer stays as it is."""

    experimental: rl.Value
    LossScaleOptimizer = staticmethod(rl.first)


mixed_precision.experimental = mixed_precision
