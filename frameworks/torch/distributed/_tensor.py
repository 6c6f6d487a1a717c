"""The name that `tensor` had before PyTorch 2.5."""

import ranklint as rl

from . import tensor


def __getattr__(name: str) -> rl.Value:
    return getattr(tensor, name)
