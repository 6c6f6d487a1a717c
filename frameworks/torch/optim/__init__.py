import ranklint as rl

from .optimizer import Optimizer


class _Builtin(Optimizer):
    def __init__(self, params: rl.Value, lr: rl.Value = 0.001, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(params, {"lr": lr, **kwargs})


class SGD(_Builtin):
    _family = "sgd"

    def __init__(
        self, params: rl.Value, lr: rl.Value = 0.001, momentum: rl.Value = 0, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        super().__init__(params, lr, momentum=momentum, **kwargs)


class _Adaptive(_Builtin):
    _family = "adaptive"


Adam = AdamW = Adamax = NAdam = RAdam = SparseAdam = Adagrad = Adadelta = Adafactor = RMSprop = _Adaptive
ASGD = LBFGS = Rprop = Muon = _Builtin
swa_utils = rl.unseen()


def __getattr__(name: str) -> rl.Value:
    # `torch.optim.__dict__[name]`, and submodules such as `torch.optim.adamw`.
    return rl.unseen()
