import ranklint as rl

from .. import nn as _self
from .containers import ModuleDict, ModuleList, Sequential
from .functional import _check_operands, _drops_in_every_mode, _operands, _reduce, _sets_reduction
from .module import Module
from .parallel import DataParallel

_SUBMODULES = (
    *("activation", "batchnorm", "container", "conv", "dropout", "linear", "loss", "modules", "normalization"),
    *("parameter", "rnn", "transformer"),
)
_WITH_DROPOUT_OPTION = ("LSTM", "GRU", "RNN", "MultiheadAttention")
_ELEMENTWISE = ("ReLU", "Sigmoid", "Tanh", "GELU", "SiLU", "Softplus", "LeakyReLU", "ELU", "Dropout", "Identity")


class _Loss(Module):
    _name = ""

    def __init__(
        self,
        *args: rl.Value,
        reduction: rl.Value = "mean",
        size_average: rl.Value = None,
        reduce: rl.Value = None,
        **kwargs: rl.Value,
    ) -> None:
        legacy = size_average is not None or reduce is not None or len(args) > 1 or _sets_reduction(args)
        self.reduction = rl.setting() if legacy else reduction
        self._ignored = kwargs.get("ignore_index")

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self.forward(*args, **kwargs)

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return _reduce(
            args,
            {**kwargs, "ignore_index": self._ignored},
            self.reduction,
            _check_operands(self._name, _operands(args, kwargs), self),
        )


class SyncBatchNorm(Module):
    _uses_mode = True

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__()
        rl.normalize(self, how="synchronised")

    @staticmethod
    def convert_sync_batchnorm(module: rl.Value, process_group: rl.Value = None) -> rl.Value:
        rl.normalize(module, how="converted")
        return module


def Parameter(data: rl.Value = None, requires_grad: rl.Value = True) -> rl.Value:
    tensor = rl.derive()
    if rl.in_construction() or rl.in_loop() or not requires_grad:
        return tensor
    return rl.mark(tensor, rl.hazard(tensor, how="bare"))


class init:
    @staticmethod
    def normal_(tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.has_gradients(tensor):
            return tensor.zero_()
        if rl.is_buffer(tensor):
            rl.replace(tensor, rl.derive())
        rl.cast(None, how="filled")
        return tensor

    uniform_ = trunc_normal_ = constant_ = zeros_ = ones_ = orthogonal_ = normal_
    xavier_uniform_ = xavier_normal_ = kaiming_uniform_ = kaiming_normal_ = normal_


def __getattr__(name: str) -> rl.Value:
    """Each layer gets a class of its own, so that `isinstance` tells them apart."""
    if name in _SUBMODULES:
        return _self
    if name == name.lower() or name.startswith("_"):
        return rl.derive()
    if name.endswith("Loss"):

        class Loss(_Loss):
            _name = name

        return Loss

    class Layer(Module):
        _uses_mode = "BatchNorm" in name or "Transformer" in name or name == "RReLU"
        _keeps_shape = name in _ELEMENTWISE

        def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
            super().__init__()
            if name == "Linear":
                self._width = args[1] if len(args) > 1 else kwargs.get("out_features")
            elif name.startswith("BatchNorm"):
                rl.normalize(self)
            elif name in _WITH_DROPOUT_OPTION:
                self._uses_mode = (
                    len(args) > 3 or (name == "MultiheadAttention" and len(args) > 2) or bool(kwargs.get("dropout"))
                )
            elif name in ("TransformerEncoder", "TransformerDecoder"):
                self.layers = args

        def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
            if args and (name == "Linear" or name.startswith("Conv")):
                rl.as_array(args[0])
            output = rl.samples(args, kwargs)
            if name == "Linear":
                return rl.sized(output, (2, self._width))
            return rl.shaped_like(output, args[0]) if args and self._keeps_shape else output

    if "Dropout" not in name:
        return Layer

    class Dropout(Layer):
        def __init__(self, p: rl.Value = 0.5, *args: rl.Value, **kwargs: rl.Value) -> None:
            self._uses_mode = bool(p)
            # One that a forward pass makes for itself is always in train mode.
            if rl.in_forward() and not rl.in_construction() and not rl.caller_mentions("training"):
                _drops_in_every_mode(p)

    return Dropout
