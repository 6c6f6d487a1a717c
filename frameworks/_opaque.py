"""What a method probably does when we cannot see its object: a tensor, or a model or an optimizer from unseen code."""

import time

import _backward
import _groups
import _ranks
import _types
import jax
import numpy
import ranklint as rl
import torch
from jax.random import _draw, _Keys
from tensorflow import data, distribute
from torch.amp import GradScaler
from torch.nn import Module
from torch.nn.utils import _use_up
from torch.utils.data import DataLoader as TorchDataLoader
from torch.utils.data import DistributedSampler, IterableDataset


class _Gradients:
    have_views = False  # some are views of a buffer, which may be cleared in their place


_WEIGHTS_DEVICE = rl.derive()


def _overwrite_gradients(tensor: rl.Value, value: rl.Value) -> None:
    # A cast or a copy of the gradients keeps what has added up in them.
    if not rl.is_held_gradient(value) and not rl.is_activation(tensor) and not rl.is_amending():
        rl.clear(None, tensor, how="" if value is None else "assigned")


class Shape:
    def __init__(self: rl.Value, input: rl.Value, out_type: rl.Value = None, name: rl.Value = None) -> None:
        self._tensor = input

    def __getitem__(self: rl.Value, index: rl.Value) -> rl.Value:
        if rl.known(index) and index == 0:
            return rl.first_axis(self._tensor)
        if rl.known(index) and index == -1:
            return rl.last_axis(self._tensor)
        is_slice = rl.is_seen(index) and isinstance(index, list)
        if is_slice and index.stop is None and index.start == 1:
            return rl.last_axis(self._tensor)
        return count_in(self._tensor)

    def as_list(self: rl.Value) -> rl.Value:
        return self


def count_in(tensor: rl.Value) -> rl.Value:
    """A number that depends on the tensor's size."""
    return rl.derive(rl.first_axis(tensor))


def _is_optimizer(stepped: rl.Value) -> rl.Value:
    if rl.follows(stepped, "optimizer") or rl.follows(stepped, "option-or-optimizer"):
        return True
    return rl.is_seen(stepped._has_parameters) and not rl.follows(stepped, "bystander")


def _is_skipped(optimizer: rl.Value) -> rl.Value:
    """Whether an engine that has prepared this optimizer makes its calls do nothing."""
    return rl.is_seen(optimizer._skips) and optimizer._skips()


class Opaque:
    # Unseen classes and functions that are taken for the ones of the same name.
    DataLoader = StatefulDataLoader = TorchDataLoader
    StatefulDistributedSampler = DistributedSampler

    @staticmethod
    def split_dataset_by_node(dataset: rl.Value, rank: rl.Value, world_size: rl.Value) -> rl.Value:
        part = Opaque.shard(dataset, world_size, rank)
        if rl.is_closed(dataset) and hasattr(type(dataset), "_as_part"):
            part = dataset._as_part(part)
        return rl.mark(part, rl.uneven(far=not rl.is_seen(dataset) or isinstance(dataset, IterableDataset)))

    def _assigned(self: rl.Value, name: rl.Value, value: rl.Value) -> rl.Value:
        """Called for `tensor.name = value`. Returns whether that is all there is to it."""
        if name == "requires_grad" and rl.has_parameters(self):
            rl.freeze(None, self, when=not value)
        if name == "last_epoch":
            rl.restore(self)
        if name == "p" and rl.known(value) and value == 0:
            # With no dropout left, its mode may not matter any more.
            rl.set_mode(self, when=rl.setting(), how="unknown")
        if name == "training":
            rl.set_mode(self, when=value)
        if name in ("grad", "_grad") or (name == "data" and rl.has_gradients(self)):
            _overwrite_gradients(self, value)
            rl.write_back(value, shared=True)
            if value is not None and not rl.has_gradients(value):
                _Gradients.have_views = True
        if name == "data" and rl.is_buffer(self):
            rl.replace(self, value)
        elif name == "data" and rl.has_parameters(self):
            rl.cast(None, self, how="unknown")
        return name in ("data", "grad", "_grad", "requires_grad")

    def __getattr__(self: rl.Value, name: rl.Value) -> rl.Value:
        """As in `super().__getattr__(name)`, with a base class out of sight."""
        return rl.member(self, name)

    def __setitem__(self: rl.Value, key: rl.Value, value: rl.Value) -> None:
        """Only where the program calls it by this name."""
        self[key] = value

    # Tensors

    def nan_to_num_(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.has_gradients(self):
            rl.hazard(None, how="cleaned")
        return self

    def _same(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self

    def _moved(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.may_be_model(self):
            _types.move(self, args, kwargs)
        return rl.as_array(self)

    to = cuda = cpu = _moved
    long = type = type_as = astype = contiguous = _same

    def float(self: rl.Value, *key: rl.Value) -> rl.Value:
        # With a key, it reads a setting.
        if key:
            return rl.member(self, key[0])
        return Module.float(self) if rl.may_be_model(self) else self

    double = float

    def half(self: rl.Value) -> rl.Value:
        return Module.half(self) if rl.may_be_model(self) else self

    def bfloat16(self: rl.Value) -> rl.Value:
        return Module.bfloat16(self) if rl.may_be_model(self) else self

    to_empty = Module.to_empty
    clamp = clamp_min = clamp_max = clip = neg = nan_to_num = _same

    def clamp_(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.has_gradients(self) and rl.is_held_gradient(self):
            limit = args[-1] if args else kwargs.get("max")
            rl.clip(None, (self, limit), amount=limit, how="by value")
        return self if rl.is_tensor(self) else rl.derive(self, args, kwargs)

    def maximum(self: rl.Value, other: rl.Value) -> rl.Value:
        # A bound on a count only guards against 0.
        return self if rl.is_count(self) and not rl.is_count(other) else rl.derive(self, other)

    def view(self: rl.Value, *sizes: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.reshaped(self, sizes)

    reshape = view

    def view_as(self: rl.Value, other: rl.Value) -> rl.Value:
        return rl.reshaped(self, None) if rl.has_gradients(self) else rl.derive(self, other)

    reshape_as = view_as

    def flatten(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.reshaped(self, None if args or kwargs else -1)

    ravel = flatten

    def squeeze(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.squeezed(self)

    def unsqueeze(self: rl.Value, dim: rl.Value = None) -> rl.Value:
        # A loss keeps its scale.
        is_loss = rl.is_live(self) and not rl.is_per_sample(self)
        return rl.raised_from(rl.own_copy(self) if is_loss else rl.derive(self), self, dim)

    def gather(
        self: rl.Value, dim: rl.Value = None, index: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        if not rl.is_tensor(self) and not (rl.known(dim) and rl.is_tensor(index)):
            return rl.unseen(self, dim, index, *args, **kwargs)
        return (
            rl.sized(rl.derive(self, index), (2, 1))
            if rl.is_column(index)
            else rl.shaped_like(rl.derive(self, index), index)
        )

    def new_zeros(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.leaf() if torch._asks_for_gradients(kwargs) else rl.derive(self, args, kwargs)

    new_tensor = new_zeros

    def zero_(self: rl.Value) -> rl.Value:
        if rl.has_gradients(self):
            rl.clear(None, self)
        elif _Gradients.have_views and not rl.is_tensor(self):
            rl.clear(None, how="assigned")
        return rl.derive(self)

    def normal_(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.has_parameters(self) or not rl.is_tensor(self):
            rl.cast(None, how="filled")
            return self
        return torch.randn_like(self, **kwargs)

    uniform_ = bernoulli_ = exponential_ = normal_

    def fill_(self: rl.Value, value: rl.Value) -> rl.Value:
        return Opaque.zero_(self)

    def _detached(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.detach(self)

    detach = _detached

    def detach_(self: rl.Value) -> rl.Value:
        return rl.replace(self, rl.detach(self))

    def item(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.detach(rl.read(self))

    numpy = tolist = item

    def isnan(self: rl.Value) -> rl.Value:
        return rl.verdict(self)

    isinf = isfinite = isnan

    def any(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.quantified(self) if rl.is_tensor(self) else rl.derive(self)

    all = any

    def full_tensor(self: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # Whether an activation is sharded at all, and over which ranks, is beyond us.
        if rl.has_parameters(self) or rl.has_gradients(self):
            return rl.mark(rl.agreed(self), _groups.Shards.gather())
        return rl.agreed(self)

    to_local = _same

    def copy_(self: rl.Value, source: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.has_gradients(self):
            if not rl.has_gradients(source):
                _overwrite_gradients(self, source)
            rl.write_back(source)
        elif rl.known(self._is_a_gradient):
            rl.clear(None, how="assigned")
            return self
        elif rl.has_parameters(self):
            rl.cast(None, self, how="filled")
        return self if rl.has_parameters(self) or rl.has_gradients(self) else rl.replace(self, rl.derive(source))

    def wait(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.wait(None)
        return rl.unseen(self)

    synchronize = wait

    def _unknown_reduction(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.unknown_reduction(rl.summarize(self))

    def max(
        self: rl.Value, dim: rl.Value = None, keepdim: rl.Value = False, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        extreme = rl.unknown_reduction(rl.summarize(self))
        rl.reduced_from(rl.member(extreme, "values"), self, dim, keepdim)
        if dim is not None and rl.is_tensor(self):
            rl.reduced_from(extreme[0], self, dim, keepdim)
        return extreme

    min = max
    norm = amax = amin = std = var = prod = logsumexp = median = trace = dot = _unknown_reduction

    def clone(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.own_copy(self) if rl.has_gradients(self) and rl.is_tensor(self) else rl.clone(self)

    def mean(
        self: rl.Value, dim: rl.Value = None, *args: rl.Value, axis: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        axis = dim if axis is None else axis
        keeps = args or kwargs.get("keepdim", kwargs.get("keepdims", False))
        return rl.reduced_from(rl.mean(self, axis), self, axis, keeps)

    def sum(
        self: rl.Value, dim: rl.Value = None, *args: rl.Value, axis: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        axis = dim if axis is None else axis
        keeps = args or kwargs.get("keepdim", kwargs.get("keepdims", False))
        return rl.reduced_from(rl.total(self, axis), self, axis, keeps)

    def bool(self: rl.Value, *key: rl.Value) -> rl.Value:
        if key:
            return rl.member(self, key[0])
        return rl.as_mask(self) if rl.is_tensor(self) else rl.derive(self)

    def nonzero(self: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.detach(self)[rl.as_mask(self)] if rl.is_tensor(self) and not kwargs else rl.derive(self)

    def ne(self: rl.Value, other: rl.Value) -> rl.Value:
        return self != other if rl.is_tensor(self) else rl.derive(self, other)

    def mul(self: rl.Value, other: rl.Value) -> rl.Value:
        return self * other

    def div(self: rl.Value, other: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self / other

    def add(self: rl.Value, other: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self + other if rl.is_tensor(self) else rl.unseen(self, other, *args, **kwargs)

    def mul_(self: rl.Value, other: rl.Value) -> rl.Value:
        return rl.replace(self, self * other)

    def div_(self: rl.Value, other: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.replace(self, self / other)

    multiply, multiply_ = mul, mul_
    divide = true_divide = div
    divide_ = true_divide_ = div_

    def add_(self: rl.Value, other: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.has_parameters(self) and rl.has_gradients(other):
            rl.descend(self, other * kwargs.get("alpha", 1))
        elif rl.has_gradients(self) and rl.has_gradients(other):
            rl.write_back(rl.derive(other))
        return self if rl.has_parameters(self) or rl.has_gradients(self) else rl.replace(self, self + other)

    sub_ = add_

    def lerp_(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.is_buffer(self):
            return rl.replace(self, rl.derive(self, args))
        return rl.derive(self, args, kwargs)

    index_add_ = scatter_add_ = addcmul_ = addmm_ = lerp_

    def size(self: rl.Value, dim: rl.Value = None) -> rl.Value:
        if not rl.is_tensor(self):
            return rl.derive(self)
        return Shape(self) if dim is None else Shape(self)[dim]

    def numel(self: rl.Value) -> rl.Value:
        return rl.element_count(self)

    nelement = numel

    def dim(self: rl.Value) -> rl.Value:
        return count_in(self)

    @property
    def shape(self: rl.Value) -> rl.Value:
        return Shape(self) if rl.is_tensor(self) else rl.member(self, "shape")

    @property
    def data(self: rl.Value) -> rl.Value:
        if rl.is_buffer(self):
            return self
        return rl.detach(self) if rl.is_tensor(self) else rl.member(self, "data")

    @property
    def grad(self: rl.Value) -> rl.Value:
        if rl.has_parameters(self):
            return rl.gradients_held_by(self)
        gradient = rl.member(self, "grad")
        gradient._is_a_gradient = True
        return gradient

    @property
    def device(self: rl.Value) -> rl.Value:
        # A test of it has one answer, or a wrapper that is made at the first use would be made at each.
        return _WEIGHTS_DEVICE if rl.has_parameters(self) else rl.derive()

    @property
    def dtype(self: rl.Value) -> rl.Value:
        return rl.derive()

    weight = bias = dtype

    def backward(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        _backward.note_constant(self)
        if rl.is_tensor(self) and (args or "gradient" in kwargs):
            # The gradient that is handed in has a scale of its own.
            rl.backward(None, rl.opaque_output(self, args, kwargs) * rl.unseen())
        elif rl.is_tensor(self):
            rl.backward(None, _backward.as_engine_takes(self), how="accumulates")
        elif not args and not kwargs:
            rl.backward(None, rl.as_loss(self), how="accumulates")
            rl.unseen(self)
        else:
            # An engine's method.
            rl.backward(None, rl.opaque_output(self, args))
            rl.unseen(self, *args)

    def register_hook(self: rl.Value, hook: rl.Value) -> None:
        if rl.has_parameters(self):
            rl.reduce(None, self, other=hook if rl.mentions(hook, " / | * |div|mul") else None, how="other")
        elif rl.is_activation(self) and rl.mentions(hook, " / | * "):
            # What scales the gradient of a loss scales the loss.
            scaled = hook(self)
            if rl.is_activation(scaled):
                rl.replace(self, scaled)

    register_post_accumulate_grad_hook = register_hook

    # Models

    def train(self: rl.Value, mode: rl.Value = True, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if args or kwargs or not rl.is_seen(mode) or not isinstance(mode, bool):
            # A trainer's method of the same name.
            rl.unseen(self, mode, *args, **kwargs)
        else:
            rl.set_mode(self, when=mode)
        return self

    def eval(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if args or kwargs:
            return rl.unseen(self, *args, **kwargs)
        rl.set_mode(self, when=False)
        return self

    @property
    def training(self: rl.Value) -> rl.Value:
        return rl.is_training(self) if rl.is_tracked(self) else rl.member(self, "training")

    def forward(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self(*args, **kwargs)

    def parameters(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.parameters(self)

    named_parameters = parameters

    buffers = named_buffers = Module.buffers
    children = modules = Module.modules
    set_gradient_divide_factor = set_reduce_scatter_divide_factor = Module.set_gradient_divide_factor
    set_requires_gradient_sync = Module.set_requires_gradient_sync

    set_reshard_after_forward = set_reshard_after_backward = reshard = set_unshard_in_backward = Module._manages_shards
    set_modules_to_forward_prefetch = set_modules_to_backward_prefetch = Module._manages_shards
    set_is_last_backward = set_post_optim_event = set_force_sum_reduction_for_comms = Module._manages_shards

    def unshard(self: rl.Value, async_op: rl.Value = False) -> rl.Value:
        return rl.unseen()

    def named_modules(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        for module in Module.modules(self):
            yield rl.setting(), module

    named_children = named_modules

    def save_pretrained(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.state("writes", self)
        return rl.unseen_method(self, *args, **kwargs)

    def get_decoder(self: rl.Value) -> rl.Value:
        return rl.part(self, "decoder")

    def get_encoder(self: rl.Value) -> rl.Value:
        return rl.part(self, "encoder")

    def clip_grad_norm_(self: rl.Value, max_norm: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        """Only a sharded model has it as a method."""
        return rl.derive(rl.unseen(max_norm, args))

    @property
    def trainable_variables(self: rl.Value) -> rl.Value:
        # So it is a Keras model, whose mode each call decides anew.
        rl.set_mode(self, when=rl.setting(), how="unknown")
        return rl.parameters(self)

    trainable_weights = trainable_variables

    def state_dict(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.mark(rl.parameters(self) if rl.is_tracked(self) else rl.derive(), rl.store(self))

    def load_state_dict(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.load(self, args or kwargs.get("state_dict"))

    def requires_grad_(self: rl.Value, requires_grad: rl.Value = True) -> rl.Value:
        if rl.has_parameters(self):
            rl.freeze(None, self, when=not requires_grad)
        elif not rl.is_tensor(self):
            rl.freeze(self, when=not requires_grad)
        return self

    # Optimizers

    def _made_with_rate(self: rl.Value, rate: rl.Value) -> None:
        if rate is not None:
            rl.state("rate", rate, of=self)

    def _made_with_parameters(self: rl.Value) -> None:
        self._has_parameters = True

    def _made_to_optimize(self: rl.Value, parameters: rl.Value) -> None:
        """Whatever else it does with them, which may include reducing or sharding, it goes through them once."""
        _use_up(parameters)
        list(parameters)

    def _made_with_batch(self: rl.Value, size: rl.Value) -> None:
        if size is not None:
            rl.state("batch", size, of=self)

    def zero_grad(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        if not _is_skipped(self):
            rl.clear(self)

    def scale(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        is_scaler = len(args) == 1 and rl.follows(self, "scaler")
        return GradScaler.scale(self, args[0]) if is_scaler else rl.unseen(self, *args, **kwargs)

    def unscale_(self: rl.Value, optimizer: rl.Value) -> None:
        GradScaler.unscale_(self, optimizer)

    def update_of_a_scaler(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        GradScaler.update(self)

    def step(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.follows(self, "scaler") and (len(args) == 1 or "optimizer" in list(kwargs)):
            result = GradScaler.step(self, args[0] if args else kwargs["optimizer"])
            # Its owner may update it out of sight.
            GradScaler.update(self)
            return result
        if not args and not kwargs and _is_optimizer(self):
            if not _is_skipped(self):
                rl.step(self)
            return None
        # The schedule of a diffusion's noise takes several arguments.
        if rl.follows(self, "schedule") and len(args) + len(kwargs) < 2:
            rl.advance(self, how="set" if args or kwargs else "")
        return rl.unseen_method(self, *args, **kwargs)

    def apply_gradients(
        self: rl.Value, grads_and_vars: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        if grads_and_vars is None:
            # A training state of Flax.
            jax._step(self, kwargs.get("grads"))
            return self
        # An unseen optimizer with options may well skip the sum over replicas.
        distribute.apply_gradients(self, grads_and_vars, summed=not kwargs)
        return None

    def update_with_gradients(self: rl.Value, updates: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        """A transformation of Optax, which also takes its state."""
        if jax._Program.parameters is None:
            return rl.unseen_method(self, updates, *args, **kwargs)
        return jax._updates_and_state(self, updates)

    def apply_gradient(self: rl.Value, grads: rl.Value, **kwargs: rl.Value) -> rl.Value:
        """An optimizer of Flax before Optax."""
        jax._step(self, grads)
        return self

    # An accelerator that is handed in

    @property
    def num_processes(self: rl.Value) -> rl.Value:
        return rl.world_size() if rl.is_named(self, "accelerator") else rl.member(self, "num_processes")

    def wait_for_everyone(self: rl.Value) -> None:
        rl.collective(None, how="barrier")

    def gather_for_metrics(self: rl.Value, input_data: rl.Value, use_gather_object: rl.Value = False) -> rl.Value:
        rl.collective(None, how="gather")
        return rl.agreed(rl.derive(input_data, rl.world_size()))

    # Meshes

    def get_group(self: rl.Value, mesh_dim: rl.Value = None) -> rl.Value:
        return rl.member(self, "group" if mesh_dim is None else mesh_dim)

    # Trees of settings

    def merge_from_file(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.forget_defaults(self)

    merge_from_list = merge_from_other_cfg = merge_from_file

    # tf.data and tf.distribute

    def batch(self: rl.Value, batch_size: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return data.Dataset(batch_size)

    padded_batch = batch

    def shuffle(self: rl.Value, *args: rl.Value, seed: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        shuffled = rl.unseen(self, *args, **kwargs)
        # By position, one library takes a seed and another the size of a buffer.
        return shuffled if args and seed is None else rl.mark(shuffled, data.permuted(seed))

    def sample_with_a_seed(self: rl.Value, *args: rl.Value, seed: rl.Value, **kwargs: rl.Value) -> rl.Value:
        """A distribution of Distrax or TensorFlow Probability."""
        return _draw(seed, self) if _Keys.exist else rl.unseen_method(self, seed, *args, **kwargs)

    sample_and_log_prob_with_a_seed = sample_with_a_seed

    def sample_of_a_library(
        self: rl.Value, *args: rl.Value, random_state: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        """A table of pandas, in a new order."""
        chance: rl.Value = numpy.random
        if "frac" not in kwargs:
            return rl.derive(self, args, kwargs, rl.chance_of(chance._shared._source))
        seed = chance._shared._source if random_state is None else random_state
        return rl.mark(rl.derive(self, rl.chance_of(seed)), rl.permute(None, amount=seed))

    def shard(
        self: rl.Value, num_shards: rl.Value = None, index: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        part = rl.of_same_class(rl.unseen(self, num_shards, index), self)
        return rl.mark(
            rl.mark(part, rl.uneven() if rl.has_rank(index) else None), data.sharded(self, num_shards, index)
        )

    def scope(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return distribute._Scope(self) if rl.follows(self, "strategy") else rl.unseen(self, *args, **kwargs)

    def run(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.follows(self, "strategy"):
            return distribute._UnseenStrategy().run(*args, **kwargs)
        return rl.unseen(self, *args, **kwargs)

    experimental_run_v2 = run

    def experimental_distribute_dataset(
        self: rl.Value, dataset: rl.Value, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        return distribute._UnseenStrategy().experimental_distribute_dataset(dataset)

    # Settings and logs

    def get(self: rl.Value, key: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.member(self, key)

    def pop(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if args and rl.is_stored(self):
            return rl.member(self, args[0])
        return rl.unseen_method(self, *args, **kwargs)

    def read_of_a_library(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        """A path, the open file and its content all lead to the same settings."""
        return rl.file_at(self) if rl.is_file(self) else rl.derive(self, args, kwargs)

    read_text_of_a_library = read_bytes_of_a_library = open_of_a_library = read_of_a_library
    resolve_of_a_library = absolute_of_a_library = expanduser_of_a_library = read_of_a_library

    exists_of_a_library = is_dir_of_a_library = is_file_of_a_library = _ranks.looks_for

    def mkdir_of_a_library(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.file(None, amount=self)

    def joinpath_of_a_library(self: rl.Value, *parts: rl.Value) -> rl.Value:
        return rl.file_at(self, *parts)

    def with_name_of_a_library(self: rl.Value, name: rl.Value) -> rl.Value:
        return rl.file_at(self, "..", name)

    def strftime_of_a_library(self: rl.Value, layout: rl.Value) -> rl.Value:
        return time.strftime(layout) if rl.has_clock(self) else rl.derive(self)

    def date_of_a_library(self: rl.Value) -> rl.Value:
        return rl.derive()

    def info(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.show(args)

    add_scalar = debug = info
