"""A schedule is its starting rate, which may depend on the world size, and its length."""

import ranklint as rl


def _own_length(schedule: rl.Value) -> rl.Value:
    """What a class of the program's has kept as its number of steps, before it starts."""
    for name in ("total_iters", "total_steps", "max_steps", "max_iters", "num_training_steps", "t_total", "T_max"):
        if rl.is_closed(schedule) and hasattr(schedule, name):
            return getattr(schedule, name)
    return None


class LRScheduler:
    _length: rl.Value = None
    _shape = ""
    _has_fixed_shape = True  # else it is the default of a setting
    # What an engine has made of a call of `step`.
    _advances: rl.Value = None
    _skips: rl.Value = None
    split_batches = False  # a field of Accelerate's wrapper

    def __init__(self, optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._start(optimizer, _own_length(self), args, kwargs)

    def _start(self, optimizer: rl.Value, length: rl.Value, args: rl.Value, kwargs: rl.Value) -> None:
        self.optimizer = optimizer
        self._length = length
        self.base_lrs = [group["lr"] for group in optimizer.param_groups] if rl.is_seen(optimizer) else rl.unseen()
        self._position = rl.counter()
        if not rl.mentions(self, "def step("):
            rl.state("schedule class", type(self), of=self)
            rl.schedule(
                self, (args, kwargs), other=optimizer, amount=length, when=self._has_fixed_shape, how=self._shape
            )
        if rl.is_resumed((length, args, kwargs)) or not rl.known(kwargs.get("last_epoch")):
            rl.restore(self)

    @property
    def last_epoch(self) -> rl.Value:
        return self._position

    @last_epoch.setter
    def last_epoch(self, position: rl.Value) -> None:
        rl.restore(self)

    def get_lr(self) -> rl.Value:
        return self.base_lrs

    def _set_rates(self) -> None:
        if rl.is_seen(self.optimizer):
            self._position = rl.counter()
            for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=False):
                group["lr"] = rate
                group["_scheduled"] = True

    def step(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        if self._skips is None or not self._skips():
            rl.advance(self, amount=None if self.split_batches else self._advances, how="set" if args or kwargs else "")
        if args and rl.is_called_by_user() and self._shape and not rl.mentions(self, "def step("):
            rl.hazard(self, args[0], amount=args[0], how="set")
        self._set_rates()

    def state_dict(self) -> rl.Value:
        return rl.mark(rl.derive(), rl.store(self))

    def load_state_dict(self, state_dict: rl.Value) -> None:
        rl.restore(self)


_LRScheduler = LRScheduler


class CosineAnnealingWarmRestarts(LRScheduler):
    _shape = "cyclic"


class _Relative(LRScheduler):
    """Multiplies whatever rate it finds."""

    def _set_rates(self) -> None:
        pass


def _is_at_most(number: rl.Value, limit: rl.Value) -> rl.Value:
    usual = number if rl.known(number) else rl.default_of(number)
    return rl.alternatives(usual) == 1 and isinstance(usual, (int, float)) and usual <= limit


class MultiStepLR(_Relative):
    _shape = "stepwise"

    def __init__(self, optimizer: rl.Value, milestones: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._start(optimizer, None, (milestones, *args), kwargs)
        is_listed = not rl.is_seen(milestones) or (isinstance(milestones, list) and len(milestones) > 0)
        self._note_first_cut(milestones[0] if is_listed else None, args, kwargs)

    def _note_first_cut(self, advances: rl.Value, args: rl.Value, kwargs: rl.Value) -> None:
        """Nobody halves the rate within so few batches."""
        if _is_at_most(advances, 200) and _is_at_most(args[0] if args else kwargs.get("gamma", 0.1), 0.5):
            rl.hazard(self, how="counts epochs")


class StepLR(MultiStepLR):
    def __init__(self, optimizer: rl.Value, step_size: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        if rl.known(step_size) and step_size == 1:
            self._shape = "exponential"
        self._start(optimizer, None, (step_size, *args), kwargs)
        self._note_first_cut(step_size, args, kwargs)


class ExponentialLR(_Relative):
    _shape = "exponential"


MultiplicativeLR = ExponentialLR


class ConstantLR(_Relative):
    _shape = "constant"


class CosineAnnealingLR(_Relative):
    _shape = "cosine"

    def __init__(self, optimizer: rl.Value, T_max: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._start(optimizer, T_max, args, kwargs)


class PolynomialLR(_Relative):
    _shape = "polynomial"

    def __init__(self, optimizer: rl.Value, total_iters: rl.Value = 5, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._start(optimizer, total_iters, args, kwargs)


class LinearLR(_Relative):
    _shape = "linear"

    def __init__(
        self,
        optimizer: rl.Value,
        start_factor: rl.Value = None,
        end_factor: rl.Value = None,
        total_iters: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        self._start(optimizer, total_iters, args, kwargs)


class ReduceLROnPlateau(_Relative):
    _shape = "plateau"

    def step(self, metrics: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.steer(None, metrics, amount=metrics)
        rl.advance(self)


def _is_list_of(items: rl.Value, count: int) -> bool:
    return rl.is_seen(items) and isinstance(items, list) and rl.known(len(items)) and len(items) == count


def _length_after_warm_up(parts: rl.Value, milestones: rl.Value) -> rl.Value:
    if not _is_list_of(parts, 2) or not _is_list_of(milestones, 1):
        return None
    decays = rl.is_seen(parts[1]) and isinstance(parts[1], (CosineAnnealingLR, LinearLR, PolynomialLR))
    return parts[1]._length + milestones[0] if decays else None


class SequentialLR(_Relative):
    _shape = "sequential"

    def __init__(self, optimizer: rl.Value, schedulers: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        milestones = args[0] if args else kwargs.get("milestones")
        self._start(optimizer, _length_after_warm_up(schedulers, milestones), args, kwargs)
        for part in schedulers:
            rl.advance(part, how="set")


class ChainedScheduler(SequentialLR):
    def __init__(self, schedulers: rl.Value, optimizer: rl.Value = None) -> None:
        super().__init__(schedulers[0].optimizer, schedulers)


class LambdaLR(LRScheduler):
    def __init__(self, optimizer: rl.Value, lr_lambda: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.last_divisor()
        factor = lr_lambda(rl.counter()) if rl.is_seen(lr_lambda) and callable(lr_lambda) else rl.world_size()
        self._shape = "constant" if rl.known(factor) else "computed"
        # As in `1 - step / total`.
        self._start(optimizer, rl.last_divisor(), (args, factor), kwargs)
        if rl.has_world_size(factor):
            self.base_lrs = [rl.derive(rate, factor) for rate in self.base_lrs]
        self._set_rates()


class OneCycleLR(LRScheduler):
    _shape = "one-cycle"

    def __init__(
        self,
        optimizer: rl.Value,
        max_lr: rl.Value,
        total_steps: rl.Value = None,
        epochs: rl.Value = None,
        steps_per_epoch: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        factors = kwargs.get("div_factor"), kwargs.get("final_div_factor")
        if all(rl.known(factor) and factor == 1 for factor in factors):
            self._shape = "constant"
        is_in_epochs = rl.known(total_steps) and total_steps is None and epochs is not None
        self._start(optimizer, epochs * steps_per_epoch if is_in_epochs else total_steps, args, kwargs)
        self.base_lrs = [
            rl.derive(max_lr) if rl.is_seen(max_lr) and isinstance(max_lr, list) else max_lr for _ in self.base_lrs
        ]
        self._set_rates()


class CyclicLR(OneCycleLR):
    _shape = "cyclic"

    def __init__(
        self, optimizer: rl.Value, base_lr: rl.Value, max_lr: rl.Value, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        super().__init__(optimizer, rl.derive(base_lr, max_lr), **kwargs)
