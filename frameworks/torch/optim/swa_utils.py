import copy

import ranklint as rl

from ..nn.module import Module


class AveragedModel(Module):
    """A copy of the model, which has a mode of its own."""

    def __init__(self, model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.module = copy.deepcopy(model)

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self.module(*args, **kwargs)

    def update_parameters(self, model: rl.Value) -> None:
        rl.parameters(self)


def update_bn(loader: rl.Value, model: rl.Value, device: rl.Value = None) -> None:
    """It leaves the mode as it has found it."""


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
