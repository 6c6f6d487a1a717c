"""NVIDIA's Apex. Its loss scaling is undone when the context ends, and its wrapper reduces through hooks."""

import apex as _self
import ranklint as rl
from torch import nn, optim

amp = parallel = optimizers = _self
SyncBatchNorm = nn.SyncBatchNorm
convert_syncbn_model = nn.SyncBatchNorm.convert_sync_batchnorm
FusedAdam = FusedLAMB = FusedNovoGrad = optim.Adam
FusedSGD = optim.SGD
state_dict = load_state_dict = rl.derive


def initialize(models: rl.Value, optimizers: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return models if rl.known(optimizers) and optimizers is None else (models, optimizers)


def scale_loss(loss: rl.Value, optimizers: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    yield loss


def master_params(optimizer: rl.Value) -> rl.Value:
    return rl.derive()


class DistributedDataParallel(nn.DataParallel):
    def __init__(
        self, module: rl.Value, *args: rl.Value, gradient_average: rl.Value = True, **kwargs: rl.Value
    ) -> None:
        rl.world(None)
        rl.wrap(module, other=self, how="engine")
        self.module = module
        self._averages = gradient_average

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.recording():
            rl.reduce(self.module, how="wrapper" if self._averages else "other")
        return self.module(*args, **kwargs)


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
