import _ranks
import ranklint as rl

from .cuda import device_count, is_available, synchronize


def set_device_index(device: rl.Value, /) -> None:
    _ranks.picks_device(device)


set_device_idx = set_device_index
