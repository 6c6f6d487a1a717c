import _ranks
import ranklint as rl

from . import amp as _amp
from . import cuda as _self
from .nn.module import Weights

random = _self
_DEVICES = rl.new_world_size(within="machine")


class amp:
    """The same classes, with no device among their arguments."""

    custom_fwd = staticmethod(_amp.custom_fwd)

    class autocast(_amp.autocast):
        def __init__(self, enabled: rl.Value = True, dtype: rl.Value = None, cache_enabled: rl.Value = None) -> None:
            super().__init__(dtype=dtype, enabled=enabled)

    class GradScaler(_amp.GradScaler):
        def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
            super().__init__("cuda", *args, **kwargs)

    autocast_mode: rl.Value
    grad_scaler: rl.Value


amp.autocast_mode = amp.grad_scaler = amp


def is_available() -> rl.Value:
    return True


def synchronize(device: rl.Value = None) -> None:
    rl.wait(None)


def device_count() -> rl.Value:
    return _DEVICES


def set_device(device: rl.Value) -> None:
    _ranks.picks_device(device)


def manual_seed(seed: rl.Value) -> None:
    Weights.seed_devices(seed)


manual_seed_all = manual_seed
