import ranklint as rl

from . import amp

_DEVICES = rl.new_world_size()


def is_available() -> rl.Value:
    return True


def synchronize(device: rl.Value = None) -> None:
    rl.wait(None)


def device_count() -> rl.Value:
    return _DEVICES
