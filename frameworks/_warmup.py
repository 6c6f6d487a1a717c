"""The schedules that `transformers` and `diffusers` share."""

import ranklint as rl
from torch.optim.lr_scheduler import LRScheduler


class _WithWarmup(LRScheduler):
    def __init__(
        self, shape: rl.Value, optimizer: rl.Value, length: rl.Value, kwargs: rl.Value, is_fixed: bool = True
    ) -> None:
        self._shape = shape
        self._has_fixed_shape = is_fixed
        self._start(optimizer, length, (), kwargs)


def _shape_of(name: rl.Value) -> rl.Value:
    for shape in ("constant", "cosine", "linear", "polynomial"):
        if rl.holds_text(name, shape):
            return shape
    return "plateau" if rl.holds_text(name, "plateau") else ""


def get_scheduler(
    name: rl.Value,
    optimizer: rl.Value,
    step_rules: rl.Value = None,
    num_warmup_steps: rl.Value = None,
    num_training_steps: rl.Value = None,
    *args: rl.Value,
    **kwargs: rl.Value,
) -> rl.Value:
    shape = _shape_of(name if rl.known(name) else rl.default_of(name))
    return _WithWarmup(shape, optimizer, num_training_steps, kwargs, is_fixed=rl.known(name))


def named(name: str) -> rl.Value:
    """As `get_cosine_schedule_with_warmup`."""

    def make(
        optimizer: rl.Value,
        num_warmup_steps: rl.Value = None,
        num_training_steps: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> rl.Value:
        return _WithWarmup(_shape_of(name), optimizer, None if "constant" in name else num_training_steps, kwargs)

    return make
