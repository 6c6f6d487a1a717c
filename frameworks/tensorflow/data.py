import ranklint as rl
from keras.layers import Weights


def permuted(seed: rl.Value) -> rl.Value:
    """With no seed of its own, a shuffle follows the global one."""
    return rl.permute(None, amount=Weights.seed if rl.known(seed) and seed is None else seed)


def sharded(data: rl.Value, num_shards: rl.Value, index: rl.Value) -> rl.Value:
    if not rl.has_rank(index):
        return None
    rl.identify(None, other=num_shards, amount=index, how="shard")
    return rl.shard(None, data, how="slice")


class Dataset:
    _parts: rl.Value = ()
    _takes_all = False  # every rank has the same samples
    _seed = None
    _shuffles = False
    _shards_itself = True
    _reshuffles: rl.Value = rl.derive()  # whether each epoch has a new order; False only if it is never shuffled

    def __init__(self, batch_size: rl.Value = None) -> None:
        self._batch_size = batch_size

    def _like(self, batch_size: rl.Value) -> rl.Value:
        dataset = rl.mark(Dataset(batch_size), self)
        dataset._parts = self._parts
        dataset._takes_all = self._takes_all
        dataset._seed = self._seed
        dataset._shuffles = self._shuffles
        dataset._reshuffles = self._reshuffles
        dataset._shards_itself = self._shards_itself
        return dataset

    @staticmethod
    def from_tensor_slices(tensors: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        dataset = rl.mark(Dataset(), rl.derive(tensors))
        dataset._reshuffles = False
        dataset._takes_all = not (rl.has_rank(tensors) or rl.has_unseen(tensors) or rl.has_entropy(tensors))
        if rl.is_seen(tensors) and isinstance(tensors, tuple) and rl.known(len(tensors)) and len(tensors) == 2:
            dataset._parts = tensors
        return dataset

    @staticmethod
    def from_generator(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return Dataset()

    load = from_generator

    @staticmethod
    def list_files(
        file_pattern: rl.Value, shuffle: rl.Value = None, seed: rl.Value = None, name: rl.Value = None
    ) -> rl.Value:
        return Dataset().shuffle(None, seed) if shuffle is None or shuffle else Dataset()

    def batch(self, batch_size: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self._like(batch_size)

    padded_batch = batch

    def shuffle(self, buffer_size: rl.Value, seed: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        dataset = rl.mark(self._like(self._batch_size), permuted(seed))
        dataset._shuffles = True
        dataset._reshuffles = (not args and kwargs.get("reshuffle_each_iteration", True)) or rl.derive()
        dataset._seed = Weights.seed if seed is None else seed
        return dataset

    def shard(self, num_shards: rl.Value, index: rl.Value, name: rl.Value = None) -> rl.Value:
        dataset = rl.mark(self._like(self._batch_size), sharded(self, num_shards, index))
        dataset._takes_all = False
        return dataset

    def map(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        dataset = self._like(self._batch_size)
        dataset._parts = ()
        return dataset

    def skip(self, count: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        dataset = self._like(self._batch_size)
        dataset._takes_all = self._takes_all and rl.known(count)
        return dataset

    def filter(self, predicate: rl.Value, name: rl.Value = None) -> rl.Value:
        return self.skip(predicate)

    def with_options(self, options: rl.Value, name: rl.Value = None) -> rl.Value:
        dataset = self._like(self._batch_size)
        dataset._shards_itself = False
        return dataset

    def _transformed(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self

    def cache(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self._reshuffles = self._reshuffles and rl.derive()
        return self

    repeat = prefetch = take = as_numpy_iterator = _transformed

    def __iter__(self) -> rl.Value:
        rl.state("shuffled", self._reshuffles, of=self)
        if self._takes_all:
            rl.sweep(self, amount=self._seed, how="shuffled" if self._shuffles else "")
        for _ in range(rl.step_count()):
            batch = rl.draw(self, amount=self._batch_size)
            if self._parts:
                rl.shaped_like(batch[0], self._parts[0])
                rl.shaped_like(batch[1], self._parts[1])
            yield batch
