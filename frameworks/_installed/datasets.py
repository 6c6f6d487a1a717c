"""Hugging Face's `datasets`. Every rank loads all of a data set, until the program takes a part."""

import numpy
import ranklint as rl
from torch.utils import data

_UNSEEN = rl.unseen()


def _is_common(arguments: rl.Value) -> rl.Value:
    return not (rl.has_rank(arguments) or rl.has_world_size(arguments) or rl.has_unseen(arguments))


class _Whole(data.Dataset):
    """One split, or the dict of all."""

    def __init__(self) -> None:
        self._rest = rl.unseen()

    def _is_whole(self) -> rl.Value:
        return True

    def __getitem__(self, key: rl.Value) -> rl.Value:
        is_split = rl.known(key) and key in ("train", "validation", "test")
        return self if is_split else self._rest[key]

    def __setitem__(self, key: rl.Value, split: rl.Value) -> None:
        if split is not self:
            self._is_whole = lambda: False  # type: ignore[method-assign]

    def _same(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self

    map = with_format = with_transform = remove_columns = rename_column = select_columns = cast_column = _same
    set_format = set_transform = _same

    def shard(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self._rest.shard(*args, **kwargs)

    def shuffle(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self._rest.shuffle(*args, **kwargs)

    def train_test_split(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        splits = self._rest.train_test_split(*args, **kwargs)
        if len(args) > 2 or "generator" in kwargs or kwargs.get("shuffle", True) is not True:
            return splits
        # With no seed of its own, it takes one from NumPy's global generator.
        chance: rl.Value = numpy.random
        source = kwargs["seed"] if "seed" in kwargs else chance._shared._source
        return rl.mark(splits, rl.permute(None, amount=source, how="slice"))

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(self._rest, name)


class _Stream(_Whole, data.IterableDataset):
    """It splits itself over a loader's workers, but not over ranks."""

    _seed: rl.Value = None
    epoch: rl.Value = 0

    def shuffle(self, seed: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        is_common = not (rl.known(seed) and seed is None) and _is_common(seed) and not rl.has_entropy(seed)
        if is_common:
            self._seed = seed
        return self if is_common else self._rest.shuffle(seed=seed)

    def _as_part(self, part: rl.Value) -> rl.Value:
        """A rank's part keeps the order of the whole."""
        stream = _Stream()
        stream._seed = self._seed
        stream._is_dealt = True
        stream._is_whole = lambda: False  # type: ignore[method-assign]
        return rl.mark(stream, part)

    def set_epoch(self, epoch: rl.Value) -> None:
        self.epoch = rl.derive(epoch) if rl.has_unseen(epoch) else epoch

    def _begin_epoch(self, loader: rl.Value) -> None:
        if self._seed is not None:
            rl.shuffle(self, amount=self._seed + self.epoch)


def load_dataset(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    streams = kwargs.get("streaming", False)
    if not _is_common(rl.derive(args, kwargs)) or not rl.is_seen(streams):
        return rl.unseen(args, kwargs)
    return _Stream() if streams else _Whole()


load_from_disk = load_dataset


def concatenate_datasets(dsets: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    is_listed = rl.is_seen(dsets) and isinstance(dsets, list) and rl.known(len(dsets))
    if is_listed and all(rl.is_closed(part) and type(part) is _Whole and part._is_whole() for part in dsets):
        return _Whole()
    return rl.unseen(dsets, args, kwargs)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
