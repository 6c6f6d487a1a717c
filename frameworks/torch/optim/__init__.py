import ranklint as rl

from .. import optim as _self
from . import swa_utils
from .optimizer import Optimizer

adadelta = adagrad = adam = adamax = adamw = asgd = lbfgs = nadam = radam = rmsprop = rprop = sgd = sparse_adam = _self


class _Builtin(Optimizer):
    _usual_rate = 0.001

    def __init__(self, params: rl.Value, lr: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(params, {"lr": self._usual_rate if rl.known(lr) and lr is None else lr, **kwargs})


class SGD(_Builtin):
    _family = "sgd"

    def __init__(
        self, params: rl.Value, lr: rl.Value = 0.001, momentum: rl.Value = 0, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        super().__init__(params, lr, momentum=momentum, **kwargs)


class _Adaptive(_Builtin):
    _family = "adaptive"


class Adam(_Adaptive):
    pass


class AdamW(Adam):
    pass


class Adamax(_Adaptive):
    _usual_rate = 0.002


class NAdam(_Adaptive):
    _usual_rate = 0.002


class RAdam(_Adaptive):
    pass


class SparseAdam(_Adaptive):
    pass


class Adagrad(_Adaptive):
    _usual_rate = 0.01


class Adadelta(_Adaptive):
    _usual_rate = 1.0


class Adafactor(_Adaptive):
    _usual_rate = 0.01


class RMSprop(_Adaptive):
    _usual_rate = 0.01


class ASGD(_Builtin):
    _usual_rate = 0.01


class LBFGS(_Builtin):
    _usual_rate = 1


class Rprop(_Builtin):
    _usual_rate = 0.01


class Muon(_Adaptive):
    pass


class _AnyMember(Optimizer):
    """What `getattr(torch.optim, name)` gives, where the name is a setting."""

    _is_named = False

    def __init__(self, params: rl.Value, lr: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(params, {"lr": rl.unseen() if rl.known(lr) and lr is None else lr, **kwargs})


def __getattr__(name: str) -> rl.Value:
    # As in `torch.optim.__dict__[name]`.
    return rl.unseen()
