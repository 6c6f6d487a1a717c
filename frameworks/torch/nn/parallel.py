import _groups
import _ranks
import ranklint as rl

from . import parallel as _self
from .module import Module

distributed = data_parallel = _self
_MAY_SCALE = "/|*|div|mul|PREMUL|mean|average|scale|size|group|op=op|state."


class DataParallel(Module):
    """One process, whose loss is computed from the gathered outputs."""

    def __init__(self, module: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.wrap(module, other=self, how="local")
        self.module = module

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        for hook in self._hooks_before:
            hook(self, args)
        return self.forward(*args, **kwargs)

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self.module(*args, **kwargs)

    def train(self, mode: rl.Value = True) -> rl.Value:
        rl.set_mode(self, when=mode)
        if rl.mentions(self.module, "def train(") and isinstance(self.module, Module):
            self.module.train(mode)
        return self

    @property
    def training(self) -> rl.Value:
        return self.module.training

    @training.setter
    def training(self, mode: rl.Value) -> None:
        """A wrapper's own flag decides nothing."""


class _StockHook:
    """A communication hook that comes with PyTorch."""

    def __init__(self, effect: rl.Value) -> None:
        self.effect = effect

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.unseen()


class _Averaging:
    """What the wrappers of DDP and FSDP 1 share."""

    module: rl.Value
    _syncs: rl.Value = True
    _kind = "ddp"
    _group: rl.Value = None
    _is_muted = False
    _gathers: rl.Value = False
    _broadcasts: rl.Value = False

    @property
    def require_backward_grad_sync(self) -> rl.Value:
        return self._syncs

    @require_backward_grad_sync.setter
    def require_backward_grad_sync(self, syncs: rl.Value) -> None:
        """A test of the pass that comes after the forward pass takes effect in the next, and so misses the last."""
        self._syncs = False if rl.comes_after_forward(self.module, syncs) else syncs

    def _before_forward(self, module: rl.Value) -> None:
        # The forward pass decides whether the backward pass reduces.
        if rl.recording():
            syncs = self._syncs and not self._is_muted
            rl.reduce(module, other=self._group, how="wrapper" if syncs else "skipped")
        elif self._gathers:
            rl.collective(self._group, how="forward pass, which gathers the shards")
        elif self._broadcasts and rl.has_batch_norm(module):
            rl.collective(self._group, how="forward pass, which broadcasts the buffers")

    def _use_hook(self, module: rl.Value, hook: rl.Value) -> None:
        """The hook takes the place of the whole reduction, with its division."""
        if rl.is_seen(hook) and isinstance(hook, _StockHook):
            self._is_muted = hook.effect == "nothing"
            if hook.effect == "other":
                rl.reduce(module, how="other")
            return
        only_reduces = rl.is_function(hook) and rl.mentions(hook, "all_reduce(") and not rl.mentions(hook, _MAY_SCALE)
        if only_reduces and rl.mentions(hook, "ReduceOp.AVG") and not rl.mentions(hook, "SUM"):
            return
        only_sums = only_reduces and not rl.mentions(hook, "AVG")
        rl.wrap(module, other=self, amount=1 if only_sums else rl.unseen(), how=self._kind)

    def _run_unseen(self: rl.Value, inputs: rl.Value) -> rl.Value:
        self._before_forward(self.module)
        return rl.forward(self.module, None, inputs)

    def no_sync(self) -> rl.Value:
        return _NoSync(self)


class DistributedDataParallel(DataParallel, _Averaging):
    def __init__(self, module: rl.Value, device_ids: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        if rl.is_seen(device_ids) and device_ids:
            _ranks.picks_device(device_ids[0])
        rl.world(None)
        group = kwargs.get("process_group", kwargs.get("device_mesh"))
        self._group = None if rl.is_same(group, _groups.WORLD) else group
        self._broadcasts = not args and kwargs.get("broadcast_buffers", True)
        syncs = not rl.known(kwargs.get("init_sync")) or kwargs.get("init_sync", True)
        if syncs:
            rl.collective(self._group, how="wrapper's constructor, which broadcasts the weights")
        rl.wrap(module, other=self, when=syncs, how="ddp")
        self.module = module

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self._before_forward(self.module)
        return self.module(*args, **kwargs)

    def register_comm_hook(self, state: rl.Value, hook: rl.Value) -> None:
        self._use_hook(self.module, hook)

    def join(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.join(None)

    _set_static_graph = staticmethod(rl.derive)

    @property
    def reducer(self) -> rl.Value:
        """Whoever drives the reducer decides for themselves when to reduce."""
        rl.reduce(self.module, how="other")
        return rl.derive()


class _NoSync:
    def __init__(self, wrapper: rl.Value) -> None:
        self._wrapper = wrapper

    def __enter__(self) -> None:
        self._before = self._wrapper._syncs
        self._wrapper._syncs = False

    def __exit__(self, *exception: rl.Value) -> None:
        self._wrapper._syncs = self._before
        # FSDP reads the flag only in the backward pass.
        if self._wrapper._kind == "sharded" and rl.comes_after_forward(self._wrapper.module):
            self._wrapper._before_forward(self._wrapper.module)
