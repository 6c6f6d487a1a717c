import ranklint as rl
from lightning import pytorch


def __getattr__(name: str) -> rl.Value:
    return getattr(pytorch, name)
