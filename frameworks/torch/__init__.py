"""PyTorch. A function that is not named here computes something from its arguments and changes nothing."""

from random import Random as _Random  # since `torch.random` is a module of its own

import _ranks
import _types
import ranklint as rl

import torch as _self

from .amp import GradScaler, autocast, set_autocast_enabled
from .autograd import enable_grad, inference_mode, no_grad, set_grad_enabled
from .nn.module import Weights

serialization = _self
clamp = clip = neg = nan_to_num = from_numpy = rl.first
squeeze = rl.squeezed
reshape = rl.reshaped
norm = max = min = std = var = prod = logsumexp = trace = dot = einsum = rl.unknown_reduction
isnan = isinf = isfinite = rl.verdict
clone = rl.own_copy
numel = rl.element_count
stack = cat = concat = rl.gather
is_grad_enabled = rl.recording


def _asks_for_gradients(options: rl.Value) -> rl.Value:
    return "requires_grad" in list(options) and rl.known(options["requires_grad"]) and options["requires_grad"]


def tensor(data: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    if _asks_for_gradients(kwargs) and rl.known(data):
        return rl.leaf()
    flag = rl.own_flag(data)
    if flag is not None:
        return flag
    # A time becomes a tensor in order to be sent.
    return (
        rl.agreed(rl.derive(data))
        if rl.has_clock(data) and not rl.is_tensor(rl.derive(data))
        else rl.detach(rl.gather(rl.as_one(data)))
    )


as_tensor = FloatTensor = tensor


def flatten(input: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.reshaped(input, None if args or kwargs else -1)


def sigmoid(input: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.shaped_like(rl.derive(input), input)


tanh = relu = exp = abs = sin = cos = sigmoid


def zeros(*size: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.sized(rl.derive(size, rl.leaf() if _asks_for_gradients(kwargs) else kwargs), size)


ones = zeros


def _sample(kwargs: rl.Value) -> rl.Value:
    own = kwargs.get("generator")
    if rl.is_seen(own) and isinstance(own, Generator) and own._seeding is not None:
        return rl.sample(None, own._seeding, amount=own._source)
    if own is not None or Weights.device_seed is None:
        return None
    return rl.sample(None, Weights.seeding, amount=Weights.device_seed)


def randn(*size: rl.Value, **kwargs: rl.Value) -> rl.Value:
    # Of a global batch, each rank takes its part.
    sample = None if rl.has_world_size(size) else _sample(kwargs)
    return rl.sized(rl.derive(size, kwargs, rl.coin_of(default_generator._source), sample), size)


rand = randn


def randint(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    numbers = rl.derive(args, kwargs, rl.chance_of(default_generator._source), _sample(kwargs))
    return rl.sized(numbers, kwargs.get("size", args[-1] if args else None))


def linspace(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.sized(rl.derive(args, kwargs), 2)


arange = linspace


def device(type: rl.Value = None, index: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    made = rl.derive(type, index)
    _ranks.picks_device(type if index is None else index, made)
    return made


def set_default_dtype(dtype: rl.Value) -> None:
    rl.state("default type", _types.word_or_value(dtype))


def save(obj: rl.Value, f: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.save(None, obj, amount=f)


def mean(input: rl.Value, dim: rl.Value = None, *args: rl.Value, axis: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return rl.mean(input, dim if axis is None else axis)


def sum(input: rl.Value, dim: rl.Value = None, *args: rl.Value, axis: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return rl.total(input, dim if axis is None else axis)


def add(input: rl.Value, other: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return input + other


def mul(input: rl.Value, other: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return input * other


def div(input: rl.Value, other: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return input / other


def sub(input: rl.Value, other: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return input - other


multiply, subtract = mul, sub
divide = true_divide = div


def _foreach_div_(tensors: rl.Value, other: rl.Value) -> None:
    for item in tensors:
        item.div_(other)


def _foreach_zero_(tensors: rl.Value) -> None:
    for item in tensors:
        item.zero_()


def _foreach_mul_(tensors: rl.Value, other: rl.Value) -> None:
    for item in tensors:
        item.mul_(other)


def zeros_like(input: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.leaf() if _asks_for_gradients(kwargs) else rl.derive(rl.detach(input))


ones_like = empty_like = full_like = zeros_like


def randn_like(input: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive(rl.detach(input), _sample(kwargs))


rand_like = randint_like = bernoulli = randn_like


def normal(mean: rl.Value = 0.0, std: rl.Value = 1.0, size: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return rl.derive(mean, std, randn(size, **kwargs))


def load(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.unseen(args[0] if args and rl.has_rank(args[0]) else None, rl.stored())


def compile(model: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return rl.first if rl.known(model) and model is None else model


class jit:
    script = trace = staticmethod(rl.first)
    load = staticmethod(rl.unseen)


class hub:
    load = staticmethod(rl.unseen)


class _utils:
    _flatten_dense_tensors = staticmethod(rl.gather)


class Generator(_Random):
    _source: rl.Value
    _seeding: rl.Value = None

    def __init__(self, device: rl.Value = None) -> None:
        # A new generator starts from one fixed seed.
        self.seed(0)

    def manual_seed(self, seed: rl.Value) -> rl.Value:
        self._seeding = rl.sample(None, how="seed")
        self.seed(seed)
        return self


default_generator: rl.Value = Generator()
default_generator.seed()


def manual_seed(seed: rl.Value) -> rl.Value:
    Weights.seed = seed
    Weights.seed_devices(seed)
    return default_generator.seed(seed)


def randperm(n: rl.Value, generator: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return (default_generator if generator is None else generator).permutation(n)
