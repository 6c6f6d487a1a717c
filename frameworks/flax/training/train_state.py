import ranklint as rl

from ..nnx import _update


class TrainState:
    """Each new state is taken for the old one, changed."""

    tx: rl.Value

    @classmethod
    def create(cls, **kwargs: rl.Value) -> rl.Value:
        return cls().replace(step=rl.counter(), **kwargs)

    def replace(self, **updates: rl.Value) -> rl.Value:
        for name, value in updates.items():
            setattr(self, name, value)
        return self

    def apply_gradients(self, *, grads: rl.Value, **kwargs: rl.Value) -> rl.Value:
        _update(self.tx, grads)
        return self
