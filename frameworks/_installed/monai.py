"""MONAI's sampler and loaders, which are subclasses of PyTorch's."""

import ranklint as rl
from torch.utils import data as _torch

from . import monai as _self

data = samplers = dataloader = _self
_UNSEEN = rl.unseen()


class DistributedSampler(_torch.DistributedSampler):
    def __init__(
        self,
        dataset: rl.Value,
        even_divisible: rl.Value = True,
        num_replicas: rl.Value = None,
        rank: rl.Value = None,
        shuffle: rl.Value = True,
        **kwargs: rl.Value,
    ) -> None:
        super().__init__(dataset, num_replicas, rank, shuffle, **kwargs)


class DataLoader(_torch.DataLoader):
    def __init__(self, dataset: rl.Value, num_workers: rl.Value = 0, **kwargs: rl.Value) -> None:
        super().__init__(dataset, num_workers=num_workers, **kwargs)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
