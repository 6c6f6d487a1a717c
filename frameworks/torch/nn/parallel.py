import _ranks
import ranklint as rl

from . import parallel as _self
from .module import Module

distributed = data_parallel = _self


class DataParallel(Module):
    """One process, whose loss is computed from the gathered outputs."""

    def __init__(self, module: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.wrap(module, other=self, how="local")
        self.module = module

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self.forward(*args, **kwargs)

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self.module(*args, **kwargs)

    @property
    def training(self) -> rl.Value:
        return self.module.training


class DistributedDataParallel(DataParallel):
    def __init__(self, module: rl.Value, device_ids: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        if rl.is_seen(device_ids) and device_ids:
            _ranks.picks_device(device_ids[0])
        rl.world(None)
        rl.wrap(module, other=self, how="ddp")
        self.module = module
        self.require_backward_grad_sync = True

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # The forward pass decides whether the backward pass reduces.
        if rl.recording():
            rl.reduce(self.module, how="wrapper" if self.require_backward_grad_sync else "skipped")
        return self.module(*args, **kwargs)

    def no_sync(self) -> rl.Value:
        return _NoSync(self)

    def register_comm_hook(self, state: rl.Value, hook: rl.Value) -> None:
        pass

    join = _set_static_graph = staticmethod(rl.derive)

    @property
    def reducer(self) -> rl.Value:
        """Whoever drives the reducer decides for themselves when to reduce."""
        rl.reduce(self.module, how="other")
        return rl.derive()


class _NoSync:
    def __init__(self, wrapper: rl.Value) -> None:
        self._wrapper = wrapper

    def __enter__(self) -> None:
        self._before = self._wrapper.require_backward_grad_sync
        self._wrapper.require_backward_grad_sync = False

    def __exit__(self, *exception: rl.Value) -> None:
        self._wrapper.require_backward_grad_sync = self._before
