import ranklint as rl

from . import losses


class Metric:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def update_state(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.score(None, args)

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self.update_state(*args, **kwargs)
        return rl.derive()


def __getattr__(name: str) -> rl.Value:
    return getattr(losses, name) if name == name.lower() else Metric
