import ranklint as rl

from . import losses


class Metric:
    def __init__(self, *args, **kwargs):
        pass

    def update_state(self, *args, **kwargs):
        rl.score(None, args)

    def __call__(self, *args, **kwargs):
        self.update_state(*args, **kwargs)
        return rl.derive()


def __getattr__(name):
    return getattr(losses, name) if name == name.lower() else Metric
