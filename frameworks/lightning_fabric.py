import ranklint as rl
from lightning import fabric


def __getattr__(name: str) -> rl.Value:
    return getattr(fabric, name)
