import ranklint as rl
from keras.optimizers import Optimizer as _KerasOptimizer
from tensorflow import distribute, train

from . import _common
from . import tensorflow as _self
from ._common import (
    Adasum,
    Average,
    Max,
    Min,
    Product,
    Sum,
    allgather,
    allgather_object,
    allreduce,
    barrier,
    broadcast,
    broadcast_object,
    elastic,
    local_rank,
    local_size,
    rank,
    size,
)  # fmt: skip

keras = callbacks = _self
broadcast_variables = broadcast_global_variables = _common.broadcast_weights
BroadcastGlobalVariablesHook = BroadcastGlobalVariablesCallback = _common.broadcast_weights


def init(*args: rl.Value, **kwargs: rl.Value) -> None:
    _common.init()
    distribute._Current.expects_reduction = True


def _reduced(gradients: rl.Value, kwargs: rl.Value) -> rl.Value:
    rl.collective(kwargs.get("process_set"), how="all_reduce")
    rl.reduce(None, how=_common.operation(None, kwargs))
    return gradients


def grouped_allreduce(tensors: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return [_common.allreduce(tensor, average, *args, **kwargs) for tensor in tensors]


class DistributedGradientTape:
    def __init__(self, gradtape: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._tape = gradtape
        self._options = kwargs

    def __enter__(self) -> rl.Value:
        self._tape.__enter__()
        return self

    def __exit__(self, *exception: rl.Value) -> None:
        self._tape.__exit__()

    def gradient(
        self, target: rl.Value, sources: rl.Value, output_gradients: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        return _reduced(self._tape.gradient(target, sources, output_gradients), self._options)


class _GraphOptimizer(train.Optimizer):
    """Reduces the gradients that it computes, and no others."""

    def __init__(self, optimizer: rl.Value, options: rl.Value) -> None:
        self._optimizer = optimizer
        self._options = options

    def compute_gradients(
        self, loss: rl.Value, var_list: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        return _reduced(self._optimizer.compute_gradients(loss, var_list), self._options)

    def apply_gradients(self, grads_and_vars: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self._optimizer.apply_gradients(grads_and_vars)


class _EagerOptimizer(_KerasOptimizer):
    """Reduces whatever it is asked to apply."""

    def __init__(self, optimizer: rl.Value, options: rl.Value) -> None:
        self._optimizer = optimizer
        self._options = options
        self.lr = self.learning_rate = optimizer.learning_rate

    def apply_gradients(self, grads_and_vars: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._optimizer.apply_gradients(_reduced(grads_and_vars, self._options))


def DistributedOptimizer(optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    if not rl.is_seen(optimizer):
        rl.reduce(None, how="other")
        return rl.unseen(optimizer)
    return (_GraphOptimizer if isinstance(optimizer, train.Optimizer) else _EagerOptimizer)(optimizer, kwargs)


def PartialDistributedGradientTape(gradtape: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return DistributedGradientTape(gradtape, op=Adasum)


def load_model(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.reduce(None, how="other")
    return rl.unseen()


PartialDistributedOptimizer = load_model
