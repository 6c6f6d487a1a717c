import ranklint as rl

from .. import nn as _self
from .containers import ModuleDict, ModuleList, Sequential
from .functional import _reduce, _sets_reduction
from .module import Module
from .parallel import DataParallel

_WITH_DROPOUT_OPTION = ("LSTM", "GRU", "RNN", "MultiheadAttention")


class _Loss(Module):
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

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self.forward(*args, **kwargs)

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return _reduce(args, kwargs, self.reduction)


class SyncBatchNorm(Module):
    _uses_mode = True
    convert_sync_batchnorm = staticmethod(rl.first)


def Parameter(data: rl.Value = None, requires_grad: rl.Value = True) -> rl.Value:
    return rl.derive()


def __getattr__(name: str) -> rl.Value:
    """Each layer gets a class of its own, so that `isinstance` tells them apart."""
    if name == "modules":
        return _self
    if name == name.lower():
        return rl.derive()
    if name.endswith("Loss"):

        class Loss(_Loss):
            pass

        return Loss

    class Layer(Module):
        _uses_mode = "BatchNorm" in name or "Transformer" in name or name == "RReLU"

        def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
            super().__init__()
            if "Dropout" in name:
                self._uses_mode = bool(args[0] if args else kwargs.get("p", 0.5))
            elif name in _WITH_DROPOUT_OPTION:
                self._uses_mode = (
                    len(args) > 3 or (name == "MultiheadAttention" and len(args) > 2) or bool(kwargs.get("dropout"))
                )
            elif name in ("TransformerEncoder", "TransformerDecoder"):
                self.layers = args

        def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
            if args and (name == "Linear" or name.startswith("Conv")):
                rl.as_array(args[0])
            return rl.samples(args, kwargs)

    return Layer
