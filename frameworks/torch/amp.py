import _backward
import _ranks
import _types
import ranklint as rl

from . import amp as _self

autocast_mode = grad_scaler = _self


class _Cuda:
    autocast: rl.Value = None  # the context that has switched it on


class autocast:
    def __init__(
        self,
        device_type: rl.Value = "cuda",
        dtype: rl.Value = None,
        enabled: rl.Value = True,
        cache_enabled: rl.Value = None,
    ) -> None:
        self._is_cuda = not rl.known(device_type) or device_type == "cuda"
        self._enabled = enabled
        self._type = "float16" if rl.known(dtype) and dtype is None and self._is_cuda else _types.word(dtype)

    def __enter__(self) -> None:
        rl.autocast(None, other=self if self._is_cuda else None, when=self._enabled, how=self._type)
        self._outer = _Cuda.autocast
        if self._is_cuda:
            _Cuda.autocast = self if self._enabled else None

    def __exit__(self, *exception: rl.Value) -> None:
        _Cuda.autocast = self._outer

    def __call__(self, func: rl.Value) -> rl.Value:
        def decorated(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
            with self:
                return func(*args, **kwargs)

        return decorated


def set_autocast_enabled(*args: rl.Value) -> None:
    if not args[-1]:
        _Cuda.autocast = None


def custom_fwd(fwd: rl.Value = None, *, cast_inputs: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    decorator = rl.first if rl.known(cast_inputs) and cast_inputs is None else autocast(enabled=False)
    return decorator if fwd is None else decorator(fwd)


def _is_on(scaler: rl.Value) -> rl.Value:
    """An unseen scaler borrows these methods."""
    return scaler._enabled if rl.is_seen(scaler) else True


class GradScaler:
    """Scaling and unscaling cancel, so the loss keeps its ledger."""

    _looks_alone = False  # for overflow, in this rank's gradients

    def __init__(
        self,
        device: rl.Value = "cuda",
        init_scale: rl.Value = None,
        growth_factor: rl.Value = None,
        backoff_factor: rl.Value = None,
        growth_interval: rl.Value = None,
        enabled: rl.Value = True,
    ) -> None:
        self._enabled = enabled
        # Whoever names FSDP's own scaler has thought of the shards.
        self._looks_alone = not rl.mentions(self, "all_reduce") and not rl.caller_mentions("ShardedGradScaler")

    def scale(self, outputs: rl.Value) -> rl.Value:
        _backward.note_constant(outputs)
        return rl.mark(rl.own_copy(rl.as_loss(outputs)), rl.loss_scale(self, when=_is_on(self), how="scale"))

    def unscale_(self, optimizer: rl.Value) -> None:
        # A subclass may look up whether that has been done.
        if not rl.caller_mentions("OptState.READY"):
            rl.loss_scale(self, other=optimizer, when=_is_on(self), how="unscale")

    def step(self, optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # One that is on refuses a closure, so the program has another class here than we think.
        if "closure" in list(kwargs):
            rl.unseen(self, optimizer)
        else:
            rl.loss_scale(self, other=optimizer, when=_is_on(self), how="step")
            if rl.is_seen(self) and self._looks_alone and _ranks.Sharding.splits_gradients:
                rl.hazard(self, other=optimizer, when=self._enabled, how="flat")
        return optimizer.step(*args, **kwargs)

    def update(self, new_scale: rl.Value = None) -> None:
        rl.loss_scale(self, how="update")

    def get_scale(self) -> rl.Value:
        return rl.derive(rl.loss_scale(self, when=False, how="read"), rl.setting())

    def _found_inf_per_device(self, optimizer: rl.Value) -> rl.Value:
        return rl.derive(rl.setting())

    _check_inf_per_device = _found_inf_per_device

    def state_dict(self) -> rl.Value:
        return rl.mark(rl.derive(), rl.store(self))

    def load_state_dict(self, state_dict: rl.Value) -> None:
        rl.restore(self)

    def is_enabled(self) -> rl.Value:
        return self._enabled
