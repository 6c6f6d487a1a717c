"""The wrappers that change a module in place."""

import ranklint as rl

from . import fsdp
from .fsdp import fully_shard


class _Replicate:
    """Both a function and the module that holds it go by this name."""

    def __call__(self, module: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # It averages as FSDP 2 does, and has nothing to gather.
        return fsdp._averaged(
            module, {"mesh": kwargs.get("mesh", kwargs.get("device_mesh")), "reshard_after_forward": False}, None
        )

    @property
    def replicate(self) -> rl.Value:
        return self


replicate = replicate_with_fsdp = _Replicate()


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
