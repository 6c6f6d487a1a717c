import ranklint as rl

from . import amp

_DEVICES = rl.new_world_size()


def is_available():
    return True


def synchronize(device=None):
    rl.wait(None)


def device_count():
    return _DEVICES
