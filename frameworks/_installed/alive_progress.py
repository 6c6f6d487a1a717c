import ranklint as rl
from tqdm import tqdm


def alive_it(it: rl.Value, *args: rl.Value, **options: rl.Value) -> rl.Value:
    return tqdm(it)
