import ranklint as rl

from . import data as _self

distributed = sampler = dataloader = dataset = _self


class Dataset:
    pass


IterableDataset = Dataset


class Sampler:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def __iter__(self) -> rl.Value:
        return rl.derive()


class RandomSampler(Sampler):
    pass


class SequentialSampler(Sampler):
    pass


class SubsetRandomSampler(Sampler):
    pass


class WeightedRandomSampler(Sampler):
    pass


class DistributedSampler(Sampler):
    def __init__(
        self,
        dataset: rl.Value,
        num_replicas: rl.Value = None,
        rank: rl.Value = None,
        shuffle: rl.Value = True,
        seed: rl.Value = 0,
        drop_last: rl.Value = False,
    ) -> None:
        # Behind a function, so that unseen code that gets the dataset does not count as getting the sampler.
        self._dataset: rl.Value = lambda: dataset
        self.num_replicas = rl.world_size() if num_replicas is None else rl.declare_world(num_replicas)
        self.rank = rl.new_rank()
        self.shuffle = shuffle
        self.seed = seed
        self.epoch = 0
        rl.shard(self)

    def set_epoch(self, epoch: rl.Value) -> None:
        # What unseen code holds may have changed since it was last read.
        self.epoch = rl.derive(epoch) if rl.has_unseen(epoch) else epoch

    def __iter__(self) -> rl.Value:
        if self.shuffle:
            rl.shuffle(self, other=self._dataset(), amount=self.seed + self.epoch)
        return rl.derive()


class BatchSampler(Sampler):
    def __init__(self, sampler: rl.Value, batch_size: rl.Value, drop_last: rl.Value = False) -> None:
        self.sampler = sampler
        self.batch_size = batch_size

    def __iter__(self) -> rl.Value:
        return iter(self.sampler) if rl.is_seen(self.sampler) else rl.derive()


class DataLoader:
    def __init__(
        self,
        dataset: rl.Value,
        batch_size: rl.Value = 1,
        shuffle: rl.Value = None,
        sampler: rl.Value = None,
        batch_sampler: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        self.dataset = dataset
        self.sampler = Sampler() if sampler is None else sampler
        self.batch_size = batch_size
        self.batch_sampler = BatchSampler(self.sampler, batch_size) if batch_sampler is None else batch_sampler
        self._steps = rl.step_count()

    def __len__(self) -> rl.Value:
        return self._steps

    def __iter__(self) -> rl.Value:
        size = None
        if rl.is_seen(self.batch_sampler):
            next(iter(self.batch_sampler))
            if isinstance(self.batch_sampler, BatchSampler):
                size = self.batch_sampler.batch_size
        for _ in range(self._steps):
            yield rl.draw(self, amount=size)
