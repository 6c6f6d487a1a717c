"""WebDataset's pipelines, as far as the size of a batch and the split over the ranks go."""

import ranklint as rl
from torch.utils.data import IterableDataset

_UNSEEN = rl.unseen()


class _Batched:
    def __init__(self, batchsize: rl.Value = 20, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.size = batchsize


class _Unbatched:
    pass


class _ByRank:
    def __call__(self, source: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.unseen(source)


batched = _Batched
unbatched = _Unbatched
split_by_node = _ByRank()


class DataPipeline(IterableDataset):
    _size: rl.Value = None
    _is_split: rl.Value = False
    _is_dealt: rl.Value = False

    def __init__(self, *stages: rl.Value, **kwargs: rl.Value) -> None:
        self._extend(stages)

    def _extend(self, stages: rl.Value) -> None:
        # A loop over a long list would blur its items.
        if not rl.known(len(stages)):
            rl.unseen(stages)
            self._size = rl.derive()
        elif stages:
            self.append(stages[0])
            self._extend(stages[1:])

    def append(self, stage: rl.Value) -> None:
        rl.each(stage, self._add)

    def _add(self, stage: rl.Value) -> None:
        if not rl.is_closed(stage):
            rl.unseen(stage)
        elif isinstance(stage, _Batched):
            self._size = stage.size if self._size is None else rl.derive()
        elif isinstance(stage, _Unbatched):
            self._size = None
        elif isinstance(stage, _ByRank):
            self._is_split = True
        elif isinstance(stage, DataPipeline):
            self._size, self._is_split, self._is_dealt = stage._size, stage._is_split, stage._is_dealt
        else:
            rl.unseen(stage)

    def compose(self, *stages: rl.Value) -> rl.Value:
        result = rl.shallow_copy(self)
        result._extend(stages)
        return result

    def batched(self, batchsize: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self.compose(_Batched(batchsize))

    def unbatched(self) -> rl.Value:
        return self.compose(_Unbatched())

    def _with_a_stage(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.unseen(args, kwargs)
        return self

    shuffle = map = map_dict = map_tuple = decode = select = to_tuple = rename = with_length = _with_a_stage

    def with_epoch(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self._is_dealt = False
        return self

    repeat = slice = with_epoch

    def _is_whole(self) -> rl.Value:
        return False

    def _describe(self, loader: rl.Value) -> None:
        if self._is_split:
            rl.state("split", True, of=loader)
        if self._size is not None:
            rl.state("batch", self._size if loader is self or loader.batch_size is None else rl.derive(), of=loader)

    def __iter__(self) -> rl.Value:
        self._describe(self)
        for _ in range(rl.step_count(rl.uneven(far=True) if self._is_dealt else None)):
            yield rl.draw(self)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class WebDataset(DataPipeline):
    def __init__(self, urls: rl.Value, *args: rl.Value, nodesplitter: rl.Value = None, **kwargs: rl.Value) -> None:
        self.append(nodesplitter)
        resamples = kwargs.get("resampled", False)
        self._is_dealt = self._is_split and not args and rl.known(resamples) and not resamples


class WebLoader(DataPipeline):
    def __init__(self, dataset: rl.Value, batch_size: rl.Value = 1, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.append(dataset)
        if batch_size is not None:
            self.append(_Batched(batch_size))


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
