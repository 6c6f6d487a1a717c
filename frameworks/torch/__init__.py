"""PyTorch. A function that is not named here computes something from its arguments and changes nothing."""

import random

import ranklint as rl

from .autograd import enable_grad, inference_mode, no_grad, set_grad_enabled
from .nn.module import Weights

clamp = clip = squeeze = flatten = reshape = neg = nan_to_num = rl.first
norm = max = min = std = var = prod = logsumexp = trace = dot = einsum = rl.unknown_reduction
isnan = isinf = isfinite = rl.verdict
clone = rl.own_copy
stack = cat = concat = rl.gather
is_grad_enabled = rl.recording


def tensor(data: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.detach(rl.gather(rl.as_one(data)))


as_tensor = FloatTensor = tensor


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


divide = true_divide = div


def _foreach_div_(tensors: rl.Value, other: rl.Value) -> None:
    for item in tensors:
        item.div_(other)


def _foreach_mul_(tensors: rl.Value, other: rl.Value) -> None:
    for item in tensors:
        item.mul_(other)


def zeros_like(input: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive(rl.detach(input))


ones_like = empty_like = randn_like = rand_like = full_like = zeros_like


def load(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.unseen()


def compile(model: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return rl.first if model is None else model


class jit:
    script = trace = staticmethod(rl.first)
    load = staticmethod(rl.unseen)


class hub:
    load = staticmethod(rl.unseen)


class _utils:
    _flatten_dense_tensors = staticmethod(rl.gather)


class Generator(random.Random):
    def __init__(self, device: rl.Value = None) -> None:
        self.seed()

    def manual_seed(self, seed: rl.Value) -> rl.Value:
        return self.seed(seed)


default_generator: rl.Value = Generator()


def manual_seed(seed: rl.Value) -> rl.Value:
    Weights.seed = seed
    return default_generator.manual_seed(seed)


def randperm(n: rl.Value, generator: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return (default_generator if generator is None else generator).permutation(n)
