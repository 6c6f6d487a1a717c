"""NNX. Its modules hold their weights and their modes, as PyTorch's do, and its `Rngs` move on with each draw."""

import jax
import ranklint as rl
from _classes import _is_a
from jax import random as _random
from jax import shard_map

_PLAIN_LAYERS = (
    *("Linear", "LinearGeneral", "Einsum", "Conv", "ConvTranspose", "Embed", "PReLU", "LoRA", "LoRALinear"),
    *("LayerNorm", "RMSNorm", "GroupNorm", "InstanceNorm"),
)
_OF_ARRAYS = (
    *("celu", "elu", "gelu", "glu", "leaky_relu", "relu", "relu6", "selu", "sigmoid", "silu", "softplus", "swish"),
    *("tanh", "softmax", "log_softmax", "log_sigmoid", "one_hot", "avg_pool", "max_pool", "min_pool"),
    *("Param", "initializers", "with_partitioning"),
)
_DRAWS = ("normal", "uniform", "bernoulli", "randint", "categorical", "truncated_normal", "gumbel")
_MODE_ARGUMENTS = ("deterministic", "use_running_average", "train", "training", "is_training")
_MODE_FLAGS = "deterministic|use_running_average"


def _or_decorator(transform: rl.Value) -> rl.Value:
    """Unlike JAX's own, these return a decorator if they are given no function."""

    def transformed(f: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        return (lambda later: transform(later, **kwargs)) if f is None else transform(f, **kwargs)

    return transformed


grad = _or_decorator(jax.grad)
value_and_grad = _or_decorator(jax.value_and_grad)
remat = _or_decorator(rl.first)
pmap = _or_decorator(jax.pmap)


def jit(fun: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return rl.first if fun is None else fun


class _Stream:
    def __init__(self, seed: rl.Value) -> None:
        self._key = _random.PRNGKey(seed) if rl.known(seed) else seed

    def __call__(self) -> rl.Value:
        self._key = _random.fold_in(self._key, 1)
        # `split_rngs` and `fork` may have given each device a stream of its own.
        return _random.fold_in(self._key, 0) if jax._Program.mapped is None else rl.unseen()

    def __getattr__(self, name: str) -> rl.Value:
        if name not in _DRAWS:
            return rl.unseen()
        return lambda *args, **kwargs: getattr(_random, name)(self(), *args, **kwargs)


class Rngs:
    """A stream that it was not given is the default one."""

    def __init__(self, default: rl.Value = None, **rngs: rl.Value) -> None:
        self.default = rl.unseen() if default is None else _Stream(default)
        for name, seed in rngs.items():
            setattr(self, name, _Stream(seed))

    def __call__(self) -> rl.Value:
        return self.default()

    def __getitem__(self, name: rl.Value) -> rl.Value:
        return getattr(self, name)

    def __getattr__(self, name: str) -> rl.Value:
        return getattr(self.default, name) if name in (*_DRAWS, "fork", "split", "items") else self.default


class Module:
    _mode_word = _MODE_FLAGS
    _layers_are_told = False  # a class of the program hands the mode to its layers itself

    def __init_subclass__(cls, **kwargs: rl.Value) -> None:
        jax._Program.has_modules = True
        if rl.mentions(cls, _MODE_FLAGS):
            Module._layers_are_told = True

    def _around_call(self, call: rl.Value, /, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.in_forward():
            return rl.forward(self, call, *args, **kwargs)
        if Module._layers_are_told or any(name in list(kwargs) for name in _MODE_ARGUMENTS):
            self.set_attributes()
        was_recording = rl.recording()
        rl.set_recording(jax._Program.differentiating)
        output = rl.forward(self, call, *args, **kwargs)
        rl.set_recording(was_recording)
        return output

    def train(self, **attributes: rl.Value) -> None:
        self._switch(True)

    def eval(self, **attributes: rl.Value) -> None:
        self._switch(False)

    def _switch(self, trains: rl.Value) -> None:
        if jax._Program.works_on_copies:
            self.set_attributes()
        else:
            rl.set_mode(self, when=trains)

    def set_attributes(
        self, *filters: rl.Value, raise_if_not_found: rl.Value = True, graph: rl.Value = None, **attributes: rl.Value
    ) -> None:
        rl.set_mode(self, when=rl.setting(), how="unknown")


class _Layer(Module):
    _uses_mode: rl.Value = False

    def __init__(self, *args: rl.Value, rngs: rl.Value = None, **kwargs: rl.Value) -> None:
        if _is_a(rngs, Rngs):
            rngs.params()

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.samples(args)


class BatchNorm(_Layer):
    _uses_mode = True


class Dropout(_Layer):
    def __init__(self, rate: rl.Value, **kwargs: rl.Value) -> None:
        self._uses_mode = bool(rate)

    def __call__(self, inputs: rl.Value, *, deterministic: rl.Value = None, rngs: rl.Value = None) -> rl.Value:
        is_given = _is_a(rngs, Rngs) and self._uses_mode
        return rl.samples(inputs, _random._drawn_with(rngs.dropout()) if is_given else None)


class MultiHeadAttention(_Layer):
    def __init__(self, *args: rl.Value, dropout_rate: rl.Value = 0.0, **kwargs: rl.Value) -> None:
        self._uses_mode = bool(dropout_rate)


class Sequential(_Layer):
    def __init__(self, *fns: rl.Value) -> None:
        self.layers = list(fns)


def List(it: rl.Value = None, /) -> rl.Value:
    return [] if it is None else list(it)


class Optimizer:
    def __init__(self, model: rl.Value, tx: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.model = model
        self.tx = tx
        rl.sample(None, how="start")
        if jax._is_a_module(model):
            rl.optimize(tx, rl.parameters(model))

    def update(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        _update(self.tx, kwargs["grads"] if "grads" in kwargs else args[-1])


ModelAndOptimizer = Optimizer


class MultiMetric:
    def __init__(self, **metrics: rl.Value) -> None:
        pass

    def update(self, **updates: rl.Value) -> None:
        rl.score(None, updates)

    def reset(self) -> None:
        pass

    def compute(self) -> rl.Value:
        return rl.derive()


def _update(tx: rl.Value, grads: rl.Value) -> None:
    if rl.is_seen(tx):
        tx.update(grads)
    else:
        jax._step(tx, grads)


def __getattr__(name: str) -> rl.Value:
    if name in _PLAIN_LAYERS:
        return _Layer
    return rl.derive() if name in _OF_ARRAYS else rl.unseen()
