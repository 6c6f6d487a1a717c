import ranklint as rl

from . import tensorflow


def __getattr__(name: str) -> rl.Value:
    return getattr(tensorflow, name)
