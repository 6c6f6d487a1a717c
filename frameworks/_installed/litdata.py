"""LitData's streams, which deal their samples out to the ranks by themselves."""

import ranklint as rl
from torch.utils.data import DataLoader, IterableDataset

from . import litdata as _self

streaming = _self
_UNSEEN = rl.unseen()


class StreamingDataset(IterableDataset):
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.unseen(args, kwargs)

    def _is_whole(self) -> rl.Value:
        return False

    def _describe(self, loader: rl.Value) -> None:
        rl.state("split", True, of=loader)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class CombinedStreamingDataset(StreamingDataset):
    pass


class StreamingDataLoader(DataLoader):
    def __init__(self, dataset: rl.Value, *args: rl.Value, batch_size: rl.Value = 1, **kwargs: rl.Value) -> None:
        super().__init__(dataset, batch_size)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
