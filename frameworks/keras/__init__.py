"""Keras 2 and 3."""

import ranklint as rl
from _seeds import seed_everything

from .layers import Input, Layer, Precision, Weights
from .models import Model, ModelCheckpoint, Sequential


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


class _Callbacks:
    ModelCheckpoint = ModelCheckpoint

    def __getattr__(self, name: str) -> rl.Value:
        return rl.unseen()


callbacks = _Callbacks()


class utils:
    @staticmethod
    def set_random_seed(seed: rl.Value) -> None:
        Weights.seed = seed_everything(seed)


class mixed_precision:
    """Scaling and unscaling cancel, so the optimizer stays as it is."""

    experimental: rl.Value
    LossScaleOptimizer = Policy = staticmethod(rl.first)

    @staticmethod
    def set_global_policy(policy: rl.Value) -> None:
        rl.state("precision", policy)
        Precision.is_float16 = rl.known(policy) and policy == "mixed_float16"
        if rl.known(policy) and policy in ("mixed_float16", "mixed_bfloat16"):
            rl.autocast(None, how="float16" if Precision.is_float16 else "bfloat16")

    set_policy = set_global_policy


mixed_precision.experimental = mixed_precision
