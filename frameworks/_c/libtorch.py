"""LibTorch, on top of the model of PyTorch."""

import ranklint as rl
import torch
from _classes import _is_a
from torch.nn import functional
from torch.nn.module import Module

from . import _collectives

_LAYERS = (
    ("Linear", "Bilinear", "Conv1d", "Conv2d", "Conv3d", "ConvTranspose1d", "ConvTranspose2d", "Embedding"),
    ("LayerNorm", "GroupNorm", "ReLU", "LeakyReLU", "GELU", "SiLU", "Sigmoid", "Tanh", "Softmax", "LogSoftmax"),
    ("MaxPool1d", "MaxPool2d", "AvgPool2d", "AdaptiveAvgPool2d", "Flatten", "Functional", "Identity"),
    ("Sequential", "ModuleList", "LSTM", "GRU", "RNN"),
)
_MODAL_LAYERS = ("Dropout", "Dropout2d", "Dropout3d", "AlphaDropout", "BatchNorm1d", "BatchNorm2d", "BatchNorm3d")
_OPTIMIZERS = ("SGD", "Adam", "AdamW", "Adagrad", "RMSprop", "LBFGS")

kSum = "sum"
kMean = "mean"
kNone = "none"
SUM = "sum"
AVG = "mean"
no_grad = torch.no_grad
manual_seed = torch.manual_seed


class _Network(Module):
    def called(self, *args: rl.Value) -> rl.Value:
        return rl.forward(self, self._compute, *args)

    forward = called

    def _compute(self, *args: rl.Value) -> rl.Value:
        return rl.samples(args)

    def is_training(self) -> rl.Value:
        return self.training

    def register_module(self, name: rl.Value, module: rl.Value) -> rl.Value:
        setattr(self, name if rl.known(name) else "part", rl.c_attached(module))
        return module

    def register_parameter(self, name: rl.Value, tensor: rl.Value, *args: rl.Value) -> rl.Value:
        return tensor

    register_buffer = register_parameter

    def push_back(self, *parts: rl.Value) -> None:
        self.parts = [getattr(self, "parts", None), rl.c_attached(parts[-1])]


def become_network(storage: rl.Value, uses_mode: rl.Value) -> None:
    network = _Network()
    network._uses_mode = uses_mode
    rl.c_attach(storage, network)


def as_forward_pass(storage: rl.Value, method: rl.Value) -> rl.Value:
    def forward(*args: rl.Value) -> rl.Value:
        return rl.forward(rl.c_attached(storage), method, *args)

    return forward


def load(module: rl.Value, *args: rl.Value) -> None:
    rl.load(rl.c_attached(module))


def save(*args: rl.Value) -> None:
    pass


clip_grad_norm_ = clip_grad_value_ = rl.derive


class _Options:
    """The options of an optimizer or a loader, whose first is the rate or the batch size, or those of a loss."""

    def __init__(self, first: rl.Value = None) -> None:
        self.first = first
        self.reduces = "mean"

    def lr(self, *value: rl.Value) -> rl.Value:
        if not value:
            return self.first
        self.first = value[0]
        return self

    batch_size = set_lr = get_lr = lr

    def reduction(self, kind: rl.Value) -> rl.Value:
        self.reduces = kind
        return self

    def _same(self, *args: rl.Value) -> rl.Value:
        return self

    momentum = weight_decay = nesterov = dampening = betas = eps = amsgrad = alpha = workers = drop_last = _same
    enforce_ordering = max_jobs = ignore_index = weight = label_smoothing = _same


def _first_option(value: rl.Value) -> rl.Value:
    return value.first if _is_a(value, _Options) else value


class _Optimizer:
    def __init__(self, name: str, parameters: rl.Value, options: rl.Value = None, *args: rl.Value) -> None:
        self._family = "sgd" if name == "SGD" else "adaptive"
        self._rate = _first_option(options)
        rl.optimize(self, parameters)

    def step(self, *args: rl.Value) -> None:
        if self._rate is not None:
            rl.rate(self, amount=self._rate)
        rl.step(self, how=self._family)

    def param_groups(self) -> rl.Value:
        self._rate = None
        return rl.derive()

    defaults = param_groups

    def zero_grad(self, *args: rl.Value) -> None:
        rl.clear(self)


class _Sampler:
    def __init__(self, shuffles: bool, size: rl.Value = None, replicas: rl.Value = 1, *args: rl.Value) -> None:
        self.shuffles = shuffles
        self.epoch = 0
        rl.declare_world(replicas)
        rl.shard(self)

    def set_epoch(self, epoch: rl.Value) -> None:
        self.epoch = epoch

    def reset(self, *args: rl.Value) -> None:
        pass


class _Loader:
    def __init__(self, sampler: rl.Value, size: rl.Value) -> None:
        self.sampler = sampler
        self.size = size

    def __iter__(self) -> rl.Value:
        if self.sampler is not None and self.sampler.shuffles:
            rl.shuffle(self.sampler, amount=self.sampler.epoch, how="copied")
        for _ in range(rl.step_count()):
            yield rl.draw(self, amount=self.size)


def make_data_loader(dataset: rl.Value, second: rl.Value = None, third: rl.Value = None) -> rl.Value:
    if not _is_a(second, _Sampler):
        return _Loader(None, _first_option(second) if third is None else None)
    # The loader takes its sampler by value, so a later `set_epoch` on the original does not reach it.
    sampler = rl.clone(second)
    rl.shard(sampler)
    return _Loader(sampler, _first_option(third))


def _reduction_among(options: rl.Value) -> rl.Value:
    for option in options:
        if _is_a(option, _Options):
            return option.reduces
    # A reduction that is given by position is one that we do not read.
    return rl.setting() if options else "mean"


def nll_loss(output: rl.Value, target: rl.Value, *options: rl.Value) -> rl.Value:
    return functional._reduce([output, target], {}, _reduction_among(options))


cross_entropy = cross_entropy_loss = mse_loss = l1_loss = smooth_l1_loss = binary_cross_entropy = nll_loss
binary_cross_entropy_with_logits = huber_loss = nll_loss


class _Loss:
    def __init__(self, options: rl.Value) -> None:
        self.options = options

    def called(self, output: rl.Value, target: rl.Value, *args: rl.Value) -> rl.Value:
        return nll_loss(output, target, *self.options)

    forward = called
    to = staticmethod(rl.derive)


def mean(tensor: rl.Value, *axis: rl.Value) -> rl.Value:
    return rl.unknown_reduction(tensor) if axis else rl.mean(tensor)


def sum(tensor: rl.Value, *axis: rl.Value) -> rl.Value:
    return rl.unknown_reduction(tensor) if axis else rl.total(tensor)


class _Work:
    def wait(self, *args: rl.Value) -> None:
        # A group runs its collectives in order.
        rl.wait(None)

    synchronize = isCompleted = getFuture = wait


class _ProcessGroup:
    def __init__(self) -> None:
        rl.world(None)

    def getSize(self) -> rl.Value:
        return rl.world_size()

    def getRank(self) -> rl.Value:
        return _collectives.RANK

    def _start(self, name: str, tensor: rl.Value) -> rl.Value:
        rl.collective(None, how=name)
        work = _Work()
        rl.launch(tensor, tensor, other=work)
        return work

    def allreduce(self, tensors: rl.Value, *options: rl.Value) -> rl.Value:
        tensor = rl.c_read(tensors)
        how = "sum"
        if options:
            how = rl.member(options[0], "reduceOp")
        rl.replace(tensor, rl.agreed(rl.across_ranks(tensor, how)))
        return self._start("all_reduce", tensor)

    def broadcast(self, tensors: rl.Value, *options: rl.Value) -> rl.Value:
        rl.load(None, how="broadcast")
        return self._start("broadcast", None)

    def allgather(self, outputs: rl.Value, tensors: rl.Value, *options: rl.Value) -> rl.Value:
        rl.across_ranks(rl.c_read(tensors), "other")
        return self._start("all_gather", None)

    def barrier(self, *options: rl.Value) -> rl.Value:
        return self._start("barrier", None)

    abort = staticmethod(rl.end_program)


def createProcessGroupMPI(*ranks: rl.Value) -> rl.Value:
    return rl.derive() if ranks else _ProcessGroup()


def make_intrusive(*args: rl.Value) -> rl.Value:
    # A group takes a store, a rank and a size.
    if len(args) < 3:
        return rl.c_unknown(*args)
    rl.c_identify(args[1], _collectives.RANK)
    rl.declare_world(args[2])
    return _ProcessGroup()


def _layer(name: str, parts: rl.Value) -> rl.Value:
    layer = _Network()
    layer._uses_mode = name in _MODAL_LAYERS
    if name == "Sequential":
        layer.parts = [rl.c_attached(part) for part in parts]
    return layer


def construct(name: str, args: rl.Value) -> rl.Value:
    """None for a class that is not LibTorch's, and for a copy."""
    if name.startswith("_") or name.endswith("_t"):
        return None
    if len(args) == 1 and name != "Sequential":
        for kind in (_Network, _Optimizer, _Sampler, _Loss, _ProcessGroup):
            if _is_a(args[0], kind):
                return None
    for family in (*_LAYERS, _MODAL_LAYERS):
        if name in family:
            return _layer(name, args)
    if name in _OPTIMIZERS and args:
        return _Optimizer(name, *args)
    if name in ("DistributedRandomSampler", "DistributedSequentialSampler"):
        return _Sampler(name == "DistributedRandomSampler", *args)
    if name.endswith("Loss"):
        return _Loss(args)
    if name.startswith("ProcessGroup") and len(args) > 2:
        return make_intrusive(*args)
    if name.endswith("Options") and not name.startswith("All") and name != "TensorOptions":
        return None if args and _is_a(args[0], _Options) else _Options(args[0] if args else None)
    if name in ("StepLR", "ReduceLROnPlateauScheduler") and args and _is_a(args[0], _Optimizer):
        return args[0].param_groups()
    return None
