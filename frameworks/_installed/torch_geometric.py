"""PyTorch Geometric's loaders of whole graphs, which are subclasses of PyTorch's. All else counts as unseen."""

import ranklint as rl
from _seeds import seed_everything
from torch.utils import data as _torch

from . import torch_geometric as _self

data = loader = _self
_UNSEEN = rl.unseen()


class DataLoader(_torch.DataLoader):
    def __init__(
        self,
        dataset: rl.Value,
        batch_size: rl.Value = 1,
        shuffle: rl.Value = False,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        super().__init__(dataset, batch_size, shuffle, **kwargs)


DataListLoader = DenseDataLoader = DataLoader


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
