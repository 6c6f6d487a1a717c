"""Keras 2 and 3."""

import ranklint as rl

from .layers import Input, Layer
from .models import Model, Sequential


class backend:
    @staticmethod
    def mean(x, axis=None, keepdims=False):
        return rl.mean(x, axis)

    @staticmethod
    def sum(x, axis=None, keepdims=False):
        return rl.total(x, axis)

    @staticmethod
    def set_value(x, value):
        x.assign(value)


ops = backend
applications = rl.unseen()


class mixed_precision:
    """Scaling and unscaling cancel, so the optimizer stays as it is."""

    LossScaleOptimizer = staticmethod(rl.first)


mixed_precision.experimental = mixed_precision
