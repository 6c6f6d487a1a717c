import ranklint as rl


class GradScaler:
    """Scaling and unscaling cancel, so the loss passes through as it is."""

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def scale(self, outputs: rl.Value) -> rl.Value:
        return outputs

    def step(self, optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return optimizer.step(*args, **kwargs)
