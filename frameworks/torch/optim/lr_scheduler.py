"""Only a rate's dependence on the world size matters to us, so a schedule is its starting rate."""

import ranklint as rl


class LRScheduler:
    def __init__(self, optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.optimizer = optimizer
        self.base_lrs = [group["lr"] for group in optimizer.param_groups] if rl.is_seen(optimizer) else rl.unseen()
        self.last_epoch = rl.counter()

    def get_lr(self) -> rl.Value:
        return self.base_lrs

    def step(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        if rl.is_seen(self.optimizer):
            self.last_epoch = rl.counter()
            for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=False):
                group["lr"] = rate
                group["_scheduled"] = True


_LRScheduler = CosineAnnealingWarmRestarts = LRScheduler


class _Relative(LRScheduler):
    """Multiplies whatever rate it finds."""

    def step(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass


StepLR = MultiStepLR = ExponentialLR = CosineAnnealingLR = PolynomialLR = MultiplicativeLR = _Relative
ConstantLR = LinearLR = _Relative


class ReduceLROnPlateau(_Relative):
    def step(self, metrics: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.steer(None, metrics, amount=metrics)


class SequentialLR(_Relative):
    pass


class LambdaLR(LRScheduler):
    def __init__(self, optimizer: rl.Value, lr_lambda: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(optimizer)
        factor = lr_lambda(rl.counter()) if rl.is_seen(lr_lambda) and callable(lr_lambda) else rl.world_size()
        if rl.has_world_size(factor):
            self.base_lrs = [rl.derive(rate, factor) for rate in self.base_lrs]
        self.step()


class OneCycleLR(LRScheduler):
    def __init__(self, optimizer: rl.Value, max_lr: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(optimizer)
        self.base_lrs = [
            rl.derive(max_lr) if rl.is_seen(max_lr) and isinstance(max_lr, list) else max_lr for _ in self.base_lrs
        ]
        self.step()


class CyclicLR(OneCycleLR):
    def __init__(
        self, optimizer: rl.Value, base_lr: rl.Value, max_lr: rl.Value, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        super().__init__(optimizer, rl.derive(base_lr, max_lr))
