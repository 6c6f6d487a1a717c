"""TorchIO's loader, which is a subclass of PyTorch's."""

import ranklint as rl
from torch.utils.data import DataLoader

from . import torchio as _self

data = loader = _self
_UNSEEN = rl.unseen()


class SubjectsLoader(DataLoader):
    def __init__(self, dataset: rl.Value, collate_fn: rl.Value = None, **kwargs: rl.Value) -> None:
        super().__init__(dataset, collate_fn=collate_fn, **kwargs)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
