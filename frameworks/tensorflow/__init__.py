"""TensorFlow. A function that is not named here computes something from its arguments and changes nothing."""

import keras
import ranklint as rl
from _opaque import Shape, count_in
from keras import losses, metrics, optimizers
from keras.layers import Weights

import tensorflow as _self

from . import distribute

math = _self
cast = identity = convert_to_tensor = constant = negative = clip_by_value = clip_by_norm = rl.first
to_float = check_numerics = rl.first
reduce_max = reduce_min = reduce_logsumexp = reduce_std = norm = tensordot = einsum = rl.unknown_reduction
add_n = stack = concat = rl.gather
stop_gradient = rl.detach
print = rl.show
size = rl.element_count
shape = Shape
squeeze = rl.squeezed
reshape = rl.reshaped


class compat:
    v1 = v2 = _self


class random:
    @staticmethod
    def set_seed(seed: rl.Value) -> None:
        Weights.seed = seed

    @staticmethod
    def normal(shape: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.sized(rl.derive(shape, args, kwargs), shape)

    uniform = normal


set_random_seed = random.set_seed


class summary:
    scalar = staticmethod(rl.show)


def function(func: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.first if func is None else func


def cond(pred: rl.Value, true_fn: rl.Value = None, false_fn: rl.Value = None, name: rl.Value = None) -> rl.Value:
    return true_fn() if pred else false_fn()


def reduce_mean(input_tensor: rl.Value, axis: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.mean(input_tensor, axis)


def reduce_sum(input_tensor: rl.Value, axis: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.total(input_tensor, axis)


def reduce_prod(input_tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """Of a part of a shape, which stands for its product already."""
    return (
        count_in(input_tensor._tensor) if rl.is_seen(input_tensor) and isinstance(input_tensor, Shape) else input_tensor
    )


def add(x: rl.Value, y: rl.Value, name: rl.Value = None) -> rl.Value:
    return x + y


def multiply(x: rl.Value, y: rl.Value, name: rl.Value = None) -> rl.Value:
    return x * y


def divide(x: rl.Value, y: rl.Value, name: rl.Value = None) -> rl.Value:
    return x / y


truediv = divide_no_nan = divide


def scalar_mul(scalar: rl.Value, x: rl.Value, name: rl.Value = None) -> rl.Value:
    return scalar * x


def sqrt(x: rl.Value, name: rl.Value = None) -> rl.Value:
    return x**0.5


def ones_like(input: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return (
        rl.derive()
        if rl.has_parameters(input) and not rl.is_activation(input) and not rl.has_gradients(input)
        else rl.derive(rl.detach(input))
    )


zeros_like = ones_like


def clip_by_global_norm(t_list: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return t_list, rl.derive()


def Variable(
    initial_value: rl.Value = None, trainable: rl.Value = True, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    is_weight = trainable and not rl.known(initial_value) and not rl.has_world_size(initial_value)
    return rl.parameters(None) if is_weight and not rl.follows(initial_value, "rate") else rl.derive(initial_value)


class Module:
    def __init__(self, name: rl.Value = None) -> None:
        pass

    @property
    def trainable_variables(self) -> rl.Value:
        return rl.parameters(self)


class GradientTape:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def __enter__(self) -> rl.Value:
        rl.immutable_tensors()
        rl.tape(self, how="start")
        return self

    def __exit__(self, *exception: rl.Value) -> None:
        rl.tape(self, how="stop")

    def gradient(
        self,
        target: rl.Value,
        sources: rl.Value,
        output_gradients: rl.Value = None,
        unconnected_gradients: rl.Value = None,
    ) -> rl.Value:
        if rl.has_parameters(sources):
            rl.optimize(self, sources)
        rl.tape(self, target, amount=target if rl.is_tensor(target) else None, how="ask")
        return gradients(target, sources, output_gradients)


def gradients(ys: rl.Value, xs: rl.Value, grad_ys: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    loss = rl.gather(ys) if grad_ys is None else rl.opaque_output(ys)
    if rl.is_per_sample(loss):
        loss = rl.total(loss)
    rl.backward(None, loss)
    # A gradient for the input is one more tensor, as in a gradient penalty.
    if rl.is_per_sample(xs):
        return rl.opaque_output(loss)
    if distribute._Current.expects_reduction:
        # Each process holds its gradients until something reduces them, as in PyTorch.
        return rl.own_copy(rl.gradients_held_by(xs))
    return rl.gradients_of(loss)


class nest:
    flatten = staticmethod(rl.first)

    @staticmethod
    def map_structure(func: rl.Value, *structure: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if len(structure) == 1 and rl.has_gradients(structure[0]):
            return [func(gradient) for gradient in structure[0]]
        return rl.unseen(*structure)
