import ranklint as rl

from . import amp

_DEVICES = rl.new_world_size()


def is_available():
    return True


def device_count():
    return _DEVICES
