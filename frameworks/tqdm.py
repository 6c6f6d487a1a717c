import ranklint as rl
import tqdm as _self

asyncio = auto = autonotebook = concurrent = contrib = gui = notebook = rich = std = tk = _self


class tqdm:
    def __init__(self, iterable: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.iterable = iterable

    def __iter__(self) -> rl.Value:
        return iter(self.iterable)

    @property
    def _iterates_as(self) -> rl.Value:
        return self.iterable

    def __len__(self) -> rl.Value:
        return len(self.iterable)

    def __enter__(self) -> rl.Value:
        return self

    def set_postfix(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.show(args, kwargs)


tqdm_asyncio = tqdm_notebook = tqdm_rich = tqdm


def trange(*bounds: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return tqdm(range(*bounds))


tnrange = trange


def tenumerate(iterable: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return enumerate(iterable)


def tzip(*iterables: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return zip(*iterables, strict=False)


def tmap(function: rl.Value, *sequences: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return map(function, *sequences)


def thread_map(fn: rl.Value, *iterables: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return list(map(fn, *iterables))
