import ranklint as rl
from tqdm import tqdm


def progressbar(iterator: rl.Value, *args: rl.Value, **options: rl.Value) -> rl.Value:
    return tqdm(iterator)


class ProgressBar:
    def __init__(self, *args: rl.Value, **options: rl.Value) -> None:
        pass

    def __call__(self, iterable: rl.Value, max_value: rl.Value = None) -> rl.Value:
        return tqdm(iterable)
