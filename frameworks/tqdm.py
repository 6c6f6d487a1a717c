import ranklint as rl
import tqdm as _self

auto = autonotebook = notebook = rich = std = _self


class tqdm:
    def __init__(self, iterable=None, *args, **kwargs):
        self.iterable = iterable

    def __iter__(self):
        return iter(self.iterable)

    def __len__(self):
        return len(self.iterable)

    def __enter__(self):
        return self

    def set_postfix(self, *args, **kwargs):
        rl.show(args, kwargs)


tqdm_notebook = tqdm


def trange(*bounds, **kwargs):
    return tqdm(range(*bounds))
