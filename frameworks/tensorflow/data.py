import ranklint as rl


class Dataset:
    def __init__(self, batch_size: rl.Value = None) -> None:
        self._batch_size = batch_size

    @staticmethod
    def from_tensor_slices(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return Dataset()

    from_generator = load = list_files = from_tensor_slices

    def batch(self, batch_size: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return Dataset(batch_size)

    padded_batch = batch

    def _transformed(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self

    map = shuffle = repeat = prefetch = cache = take = skip = filter = shard = with_options = _transformed
    as_numpy_iterator = _transformed

    def __iter__(self) -> rl.Value:
        for _ in range(rl.step_count()):
            yield rl.draw(self, amount=self._batch_size)
