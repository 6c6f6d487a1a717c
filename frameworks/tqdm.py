import ranklint as rl
import tqdm as _self

auto = autonotebook = notebook = rich = std = _self


class tqdm:
    def __init__(self, iterable: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.iterable = iterable

    def __iter__(self) -> rl.Value:
        return iter(self.iterable)

    def __len__(self) -> rl.Value:
        return len(self.iterable)

    def __enter__(self) -> rl.Value:
        return self

    def set_postfix(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.show(args, kwargs)


tqdm_notebook = tqdm


def trange(*bounds: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return tqdm(range(*bounds))
