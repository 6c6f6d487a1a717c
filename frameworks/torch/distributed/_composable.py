"""The wrappers that change a module in place."""

import ranklint as rl

from . import fsdp
from .fsdp import _InPlace, _put_into, fully_shard


class _Replicate:
    """Both a function and the module that holds it go by this name."""

    def __call__(self, module: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return _put_into(module, _InPlace(kwargs.get("mesh", kwargs.get("device_mesh")), False))

    @property
    def replicate(self) -> rl.Value:
        return self


replicate = replicate_with_fsdp = _Replicate()


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
