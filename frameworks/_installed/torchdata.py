"""The loader and the sampler of `torchdata` are PyTorch's own, with a state that can be saved."""

import ranklint as rl
from torch.utils.data import BatchSampler, DataLoader, DistributedSampler, RandomSampler

from . import torchdata as _self

stateful_dataloader = sampler = _self
StatefulDataLoader = DataLoader
StatefulDistributedSampler = DistributedSampler
_UNSEEN = rl.unseen()


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
