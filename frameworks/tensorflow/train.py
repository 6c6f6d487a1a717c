"""The optimizers of TensorFlow 1, which differentiate the loss themselves."""

import ranklint as rl

from . import distribute, gradients


class Optimizer:
    _family = "other"

    def __init__(self, learning_rate: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._rate = learning_rate

    def compute_gradients(
        self, loss: rl.Value, var_list: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        if distribute._Current.replicated:
            # Whether it divides the loss by the number of replicas depends on the caller.
            loss = rl.derive(loss, rl.world_size())
        return [(gradients(loss, var_list), var_list)]

    def apply_gradients(self, grads_and_vars: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.rate(self, amount=self._rate)
        distribute.apply_gradients(self, grads_and_vars, not distribute._Current.replicated, self._family)
        return rl.derive()

    def minimize(
        self,
        loss: rl.Value,
        global_step: rl.Value = None,
        var_list: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> rl.Value:
        return self.apply_gradients(self.compute_gradients(loss, var_list))


class GradientDescentOptimizer(Optimizer):
    _family = "sgd"


class AdamOptimizer(Optimizer):
    _family = "adaptive"


MomentumOptimizer = GradientDescentOptimizer
AdagradOptimizer = RMSPropOptimizer = AdadeltaOptimizer = AdamOptimizer


class Checkpoint:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def restore(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.load(None)
        return rl.derive()

    def save(self, file_prefix: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.save(None, amount=file_prefix)
        return rl.derive()
