import ranklint as rl
from tqdm import tqdm

import _installed.fastprogress as fastprogress  # noqa: F401


def progress_bar(gen: rl.Value, *args: rl.Value, **options: rl.Value) -> rl.Value:
    return tqdm(gen)


master_bar = progress_bar
