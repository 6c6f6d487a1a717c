import random

import _seeds
import numpy
import ranklint as rl
from _classes import _is_a

from .. import default_generator
from . import data as _self

distributed = sampler = dataloader = dataset = _self


class Dataset:
    def _is_whole(self) -> rl.Value:
        """Whether every rank surely has the same samples in it."""
        contents = rl.contents(self)
        if rl.has_rank(contents) or rl.has_world_size(contents) or rl.has_entropy(contents):
            return False
        return rl.is_closed(self) and not rl.mentions(self, "rank|RANK|world|WORLD|shard|dist.|process_index|hvd.")

    def _shape(self, batch: rl.Value) -> None:
        pass

    def _begin_epoch(self, loader: rl.Value) -> None:
        pass

    def _describe(self, loader: rl.Value) -> None:
        """States what it does in the place of its loader."""


class IterableDataset(Dataset):
    _is_dealt = False  # by a library, which leaves the parts uneven

    def _begin_epoch(self: rl.Value, loader: rl.Value) -> None:
        """Workers that persist never see an epoch that is set in a plain attribute."""
        if not rl.mentions(self, "def set_epoch(") or rl.mentions(self, _EPOCH_OF_ITS_OWN) or not rl.is_closed(self):
            return
        reads = type(self).__iter__
        shuffles_by_it = rl.mentions(reads, "self.epoch") and rl.mentions(reads, "shuffle|perm")
        if shuffles_by_it and loader._keeps_workers and rl.is_counter(self.epoch):
            rl.shuffle(self, amount=0, how="persistent")

    def _is_whole(self) -> rl.Value:
        return (
            super()._is_whole() and not rl.has_unseen(rl.contents(self)) and not rl.mentions(self, "rand|Rand|shuffle")
        )


class TensorDataset(Dataset):
    def __init__(self, *tensors: rl.Value) -> None:
        self.tensors = rl.derive(tensors)
        self._parts = tensors

    def _shape(self, batch: rl.Value) -> None:
        if rl.is_seen(self._parts) and rl.known(len(self._parts)) and len(self._parts) > 1:
            rl.shaped_like(batch[0], self._parts[0])
            rl.shaped_like(batch[1], self._parts[1])


class Subset(Dataset):
    def __init__(self, dataset: rl.Value, indices: rl.Value) -> None:
        self.dataset = dataset
        self.indices = indices

    def _is_whole(self) -> rl.Value:
        return _is_whole(self.dataset) and not rl.has_rank(self.indices) and not rl.has_unseen(self.indices)

    def _shape(self, batch: rl.Value) -> None:
        if _is_a(self.dataset, Dataset):
            self.dataset._shape(batch)


class ConcatDataset(Dataset):
    def __init__(self, datasets: rl.Value) -> None:
        self.datasets = list(datasets)

    def _is_whole(self) -> rl.Value:
        return rl.known(len(self.datasets)) and all(_is_whole(part) for part in self.datasets)


def random_split(dataset: rl.Value, lengths: rl.Value, generator: rl.Value = None) -> rl.Value:
    source = (default_generator if generator is None else generator)._source
    part = Subset(dataset, rl.derive(source if rl.has_rank(source) else None))
    if rl.has_rank(source) or rl.has_entropy(source):
        rl.mark(part, rl.permute(None, amount=source, how="slice"))
    return [part for _ in range(rl.setting())]


def get_worker_info() -> rl.Value:
    rl.identify(None, how="worker")
    return rl.derive()


def _is_own(dataset: rl.Value) -> rl.Value:
    return rl.is_closed(dataset) and isinstance(dataset, Dataset) and rl.mentions(dataset, "def __")


def _batches_in(dataset: rl.Value, batch_size: rl.Value, sampler: rl.Value) -> rl.Value:
    """What a loader's length comes to, or a mark that it differs by rank."""
    if sampler is not None:
        is_plain = rl.is_closed(sampler) and type(sampler) is DistributedSampler
        return len(dataset) / batch_size / sampler.num_replicas if is_plain else None
    if _is_a(dataset, IterableDataset):
        if rl.known(dataset._is_dealt) and dataset._is_dealt:
            return rl.uneven(far=True)
        is_dealt = _is_own(dataset) and (rl.mentions(dataset, "rank") or rl.is_uneven(rl.contents(dataset)))
        return (
            rl.uneven(far=True)
            if is_dealt and not rl.mentions(dataset, "cycle|repeat") and rl.ends_unevenly(dataset)
            else None
        )
    if _is_own(dataset) and rl.is_uneven(rl.contents(dataset)) and hasattr(dataset, "__len__"):
        return dataset.__len__()
    return len(dataset.indices if _is_a(dataset, Subset) else dataset) / batch_size


def _ignores_index(dataset: rl.Value) -> rl.Value:
    if not hasattr(dataset, "__getitem__") or not rl.ignores_argument(dataset.__getitem__):
        return False
    reads = type(dataset).__getitem__
    draws = rl.mentions(reads, "choice(|randrange(|randint(") and not rl.mentions(reads, "torch.rand")
    return draws and dataset._is_whole()


def _generator_of(dataset: rl.Value) -> rl.Value:
    module: rl.Value = numpy.random if rl.mentions(dataset, "np.random.|numpy.random.") else random
    return module._shared


def _own_order(loader: rl.Value) -> rl.Value:
    """The indices of a sampler that the user wrote for several ranks; or None."""
    batches = loader.batch_sampler
    sampler = batches.sampler if rl.is_closed(batches) and type(batches) is BatchSampler else batches
    is_own = rl.is_closed(sampler) and not isinstance(sampler, DistributedSampler) and rl.mentions(sampler, "rank")
    return iter(sampler) if is_own else None


_EPOCH_OF_ITS_OWN = "share|Share|Value(|Manager|epoch +=|epoch + 1"
_OWN_GENERATORS = "RandomState(|default_rng(|random.Random(|Generator("


def _fork(loader: rl.Value, dataset: rl.Value, workers: rl.Value) -> None:
    if not _is_own(dataset):
        return
    reads = "__iter__" if isinstance(dataset, IterableDataset) else "__getitem__"
    if not hasattr(dataset, reads) or rl.mentions(dataset, "worker|getpid") or rl.may_identify(getattr(dataset, reads)):
        return
    if reads == "__iter__":
        # A stream of a library splits itself, and each worker has global generators of its own.
        is_plain = not rl.mentions(dataset, "rand|shuffle|choice|load_dataset|stream|wds.|queue")
        if is_plain and not rl.has_unseen(rl.contents(dataset)):
            rl.fork(loader, other=dataset, amount=workers, how="copied")
            return
    if rl.mentions(dataset, _OWN_GENERATORS) and not rl.mentions(
        getattr(type(dataset), reads), "seed|retry|fallback|" + _OWN_GENERATORS
    ):
        for name, field in vars(dataset).items():
            is_generator = rl.is_closed(field) and isinstance(field, random.Random)
            if rl.known(is_generator) and is_generator and rl.mentions(getattr(type(dataset), reads), name):
                rl.fork(loader, other=field, amount=workers, how="seeded")


_NEW_SEEDS = "initial_seed|worker_info|get_state|time|urandom|epoch|randint|getpid|SeedSequence|uuid|secrets"


def _replays_its_draws(dataset: rl.Value, start_worker: rl.Value) -> rl.Value:
    """Whether each epoch's workers get the last one's seeds, and chance alone picks the samples."""
    if not rl.is_seen(start_worker) or start_worker is None or not _is_own(dataset):
        return False
    start_worker = getattr(start_worker, "func", start_worker)
    seeds = "np.random.seed(|numpy.random.seed(" if rl.mentions(dataset, "np.random.|numpy.random.") else "random.seed("
    if (
        not rl.is_function(start_worker)
        or not rl.mentions(start_worker, seeds)
        or rl.mentions(start_worker, _NEW_SEEDS)
    ):
        return False
    is_indexed = hasattr(dataset, "__getitem__") and not rl.ignores_argument(dataset.__getitem__)
    return not is_indexed and rl.mentions(dataset, "random.") and not rl.mentions(dataset, "epoch|seed(")


def _may_give_none(collate: rl.Value) -> rl.Value:
    """As where it drops the samples that could not be read, and none is left."""
    if not rl.is_function(collate):
        return False
    return rl.mentions(collate, "return None|else: None") and not rl.mentions(collate, "None,|None for")


def _is_whole(dataset: rl.Value) -> rl.Value:
    return _is_a(dataset, Dataset) and dataset._is_whole()


def _takes_every_batch(batches: rl.Value) -> rl.Value:
    if not rl.is_closed(batches) or type(batches) is not BatchSampler or not rl.is_closed(batches.sampler):
        return False
    is_shuffled = type(batches.sampler) is RandomSampler and batches.sampler.generator is None
    return is_shuffled or type(batches.sampler) is SequentialSampler


def _takes_the_first_shard(sampler: rl.Value) -> rl.Value:
    """It can split the data by a seed, but has been left at rank 0."""
    if not rl.is_closed(sampler) or rl.alternatives(sampler) > 1 or not hasattr(sampler, "rank"):
        return False
    if isinstance(sampler, DistributedSampler):
        return type(sampler) is DistributedSampler and sampler._is_common
    is_first = rl.alternatives(sampler.rank) == 1 and rl.known(sampler.rank) and sampler.rank == 0
    contents = rl.contents(sampler)
    is_common = not (rl.has_rank(contents) or rl.has_entropy(contents) or rl.has_unseen(getattr(sampler, "seed", 0)))
    return (
        is_first
        and is_common
        and rl.mentions(sampler, "seed")
        and not rl.mentions(sampler, "get_rank|RANK|dist.|distributed.")
    )


def _watch_epochs(sampler: rl.Value) -> rl.Value:
    """Notes the epochs that it is given, if it may work out its order as it gets them. Says whether it does so."""
    if not rl.is_closed(sampler) or rl.alternatives(sampler) > 1 or isinstance(sampler, DistributedSampler):
        return False
    if rl.in_loop() or not rl.mentions(sampler, "def set_epoch(") or not hasattr(sampler, "__iter__"):
        return False
    kind = type(sampler)
    if not rl.mentions(sampler, "shuffle(|randperm(|permutation(") or rl.mentions(kind.__iter__, "epoch"):
        return False
    if not rl.mentions(sampler, "seed(|Random(|default_rng(") or rl.mentions(sampler, _EPOCH_OF_ITS_OWN):
        return False

    def set_epoch(epoch: rl.Value) -> rl.Value:
        sampler._given_epoch = rl.derive(epoch) if rl.has_unseen(epoch) else epoch
        return kind.set_epoch(sampler, epoch)

    sampler._given_epoch, sampler.set_epoch = 0, set_epoch
    return rl.mentions(kind.set_epoch, "shuffle(|randperm(|permutation(|()")


def _may_be_whole(dataset: rl.Value) -> rl.Value:
    """It is out of sight, was told no rank, and the program has made no sampler for several ranks on any path."""
    if rl.alternatives(_Latest.samplers) > 1 or _Latest.samplers:
        return False
    return not rl.is_seen(dataset) and not rl.has_rank(dataset) and not rl.has_world_size(dataset)


class Sampler:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def __iter__(self) -> rl.Value:
        return rl.derive()


class RandomSampler(Sampler):
    def __init__(
        self,
        data_source: rl.Value = None,
        replacement: rl.Value = False,
        num_samples: rl.Value = None,
        generator: rl.Value = None,
    ) -> None:
        self.generator = generator


class SequentialSampler(Sampler):
    pass


class SubsetRandomSampler(Sampler):
    pass


class WeightedRandomSampler(Sampler):
    def __init__(
        self, weights: rl.Value, num_samples: rl.Value, replacement: rl.Value = True, generator: rl.Value = None
    ) -> None:
        self.generator = generator


class _Latest:
    samplers: rl.Value = ()  # each behind a function


def _forgotten_sampler(dataset: rl.Value) -> rl.Value:
    """One that was made to split this data set, and that nothing has been given; or None."""
    for latest in _Latest.samplers if rl.alternatives(_Latest.samplers) < 4 else ():
        sampler = latest()
        is_for_it = rl.is_seen(sampler) and rl.is_same(sampler._dataset(), dataset)
        if rl.known(is_for_it) and is_for_it and rl.known(sampler._is_used) and not sampler._is_used:
            return None if rl.has_escaped(sampler) else sampler
    return None


def _splits_by_its_own_rank(sampler: rl.Value) -> rl.Value:
    return rl.mentions(sampler, "def __iter__(") and not rl.mentions(sampler, "self.rank|.__iter__(")


class DistributedSampler(Sampler):
    _order = ""
    _is_used = False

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
        rl.state("shuffled", shuffle, of=self)
        self.seed = seed
        self.epoch = 0
        is_whole = rl.known(num_replicas) and num_replicas == 1
        self._is_common = rl.alternatives(rank) == 1 and rl.known(rank) and rank == 0 and not is_whole
        if not is_whole and not self._is_common:
            rl.shard(self, (dataset, rl.orders_in(dataset)))
            is_overruled = rank is None and _splits_by_its_own_rank(self)
            rl.identify(None, other=num_replicas, amount=rl.unseen() if is_overruled else rank, how="shard")
            _Latest.samplers = (*_Latest.samplers[-2:], lambda: self)

    def __len__(self) -> rl.Value:
        return len(self._dataset()) / self.num_replicas if type(self) is DistributedSampler else rl.derive()

    def set_epoch(self, epoch: rl.Value) -> None:
        # What unseen code holds may have changed since it was last read.
        self.epoch = rl.derive(epoch) if rl.has_unseen(epoch) else epoch

    def __iter__(self) -> rl.Value:
        self._is_used = True
        if self.shuffle:
            rl.shuffle(self, other=self._dataset(), amount=self.seed + self.epoch, how=self._order)
            if not (rl.known(self.num_replicas) and self.num_replicas == 1):
                rl.shard(None, rl.permute(self, amount=self.seed + self.epoch), how="slice")
        return rl.derive()


class BatchSampler(Sampler):
    def __init__(self, sampler: rl.Value, batch_size: rl.Value, drop_last: rl.Value = False) -> None:
        self.sampler = sampler
        self.batch_size = batch_size
        if _is_a(sampler, DistributedSampler):
            sampler._is_used = True

    def __iter__(self) -> rl.Value:
        return iter(self.sampler) if rl.is_seen(self.sampler) else rl.derive()


class DataLoader:
    _replays = _may_give_none = _plans_ahead = False
    _engine: rl.Value = None  # that ends an accumulation with the last batch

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
        is_batched = not (rl.known(batch_size) and batch_size is None) or _is_a(dataset, IterableDataset)
        is_plain = rl.known(batch_sampler) and batch_sampler is None and is_batched
        self._steps = rl.step_count(_batches_in(dataset, batch_size, sampler) if is_plain else None)
        self._draws_at_random = _is_own(dataset) and _ignores_index(dataset)
        self.num_workers = workers = args[0] if args else kwargs.get("num_workers", 0)
        if not (rl.known(workers) and workers <= 1) and "worker_init_fn" not in kwargs:
            rl.each(dataset, lambda one: _fork(self, one, workers))
        if _is_own(dataset) and isinstance(dataset, IterableDataset) and rl.deals_by_rank(dataset):
            rl.state("split", True, of=self)
        if _is_a(dataset, Dataset):
            dataset._describe(self)
        self._generator = kwargs.get("generator")
        self._may_give_none = _may_give_none(kwargs.get("collate_fn"))
        persists = kwargs.get("persistent_workers", False)
        self._keeps_workers = rl.known(persists) and persists is True
        if "worker_init_fn" in list(kwargs) and rl.known(persists) and not persists:
            self._replays = _replays_its_draws(dataset, kwargs["worker_init_fn"])
        self._shuffles = shuffle
        self._takes_all = rl.known(sampler) and sampler is None and rl.known(batch_sampler) and batch_sampler is None
        if rl.is_closed(sampler) and type(sampler) in (RandomSampler, WeightedRandomSampler, SequentialSampler):
            self._takes_all = True
            self._shuffles = not isinstance(sampler, SequentialSampler)
            self._generator = sampler.generator if self._shuffles else None
        if rl.known(sampler) and sampler is None and _takes_every_batch(batch_sampler):
            self._takes_all = True
            self._shuffles = type(batch_sampler.sampler) is RandomSampler
        self._splitter = batch_sampler if rl.known(sampler) and sampler is None else sampler
        self._plans_ahead = _watch_epochs(self._splitter)
        if self._takes_all:
            # A stream may shuffle by itself.
            is_indexed = _is_a(dataset, Dataset) and not isinstance(dataset, IterableDataset)
            rl.state("shuffled", self._shuffles or (not is_indexed and rl.derive()), of=self)

    def _replayed(self) -> rl.Value:
        """What `itertools.cycle` makes of it."""
        if not _is_a(self.sampler, DistributedSampler):
            yield from self
            return
        sampler: rl.Value = self.sampler
        sampler._order = "replayed"
        while True:
            yield from self

    def _sweep(self, doubt: rl.Value = None) -> None:
        generator = default_generator if self._generator is None else self._generator
        if self._shuffles or rl.mentions(self.dataset, "rand"):
            rl.sweep(self, doubt, amount=generator._source, how="shuffled")
        else:
            rl.sweep(self)

    def __len__(self) -> rl.Value:
        return self._steps

    def __iter__(self) -> rl.Value:
        size = None
        if rl.is_seen(self.batch_sampler):
            shuffles = rl.count_shuffles()
            order = iter(self.batch_sampler)
            if rl.is_rank_slice((order, next(order))):
                rl.state("split", True, of=self)
            if self._plans_ahead and rl.count_shuffles() == shuffles and getattr(self._splitter, "shuffle", True):
                rl.shuffle(self._splitter, amount=self._splitter._given_epoch)
            if isinstance(self.batch_sampler, BatchSampler):
                size = self.batch_sampler.batch_size
        if _is_a(self.dataset, Dataset):
            self.dataset._begin_epoch(self)
        if rl.known(self._replays) and self._replays and self.num_workers:
            rl.fork(self, other=self.dataset, amount=self.num_workers, how="replayed")
        if self._draws_at_random:
            if not _seeds.Workers.have_the_rank or (rl.known(self.num_workers) and self.num_workers == 0):
                rl.sweep(self, amount=_generator_of(self.dataset)._source, how="other")
        elif self._takes_all and _is_whole(self.dataset):
            self._sweep()
        elif self._takes_all and self._shuffles is True and _may_be_whole(self.dataset):
            self._sweep(rl.unseen())
        elif _takes_the_first_shard(self._splitter) and _is_whole(self.dataset):
            rl.sweep(self, other=self._splitter)
        if self._takes_all and _is_a(forgotten := _forgotten_sampler(self.dataset), DistributedSampler):
            rl.hazard(self, other=forgotten, how="skipped")
        for _ in range(self._steps):
            batch = rl.draw(self, amount=size)
            if _is_a(self.dataset, Dataset):
                self.dataset._shape(batch)
            yield None if self._may_give_none and len(batch) == 0 else batch
        if self._engine is not None:
            self._engine().sync_gradients = True


def _shard_for_engine(loader: rl.Value, engine: rl.Value, shards: rl.Value = True) -> rl.Value:
    """An engine sets the sampler's epoch, and adds a distributed sampler where there is none."""
    rl.wrap(loader, other=engine, how="engine")
    if shards and _lacks_distributed_sampler(loader):
        rl.shard(loader, (loader.dataset, rl.orders_in(loader.dataset)))
    return loader


def _lacks_distributed_sampler(loader: rl.Value) -> rl.Value:
    if not _is_a(loader, DataLoader) or not rl.is_seen(loader.sampler):
        return False
    return not isinstance(loader.sampler, DistributedSampler) and not _is_a(loader.dataset, IterableDataset)
