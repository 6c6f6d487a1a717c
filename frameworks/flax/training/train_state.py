import ranklint as rl

from ..linen import _with_draws
from ..nnx import _update


def _drawing(apply: rl.Value) -> rl.Value:
    """A network out of sight draws from the keys that it is given, too."""

    def applied(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return apply(*_with_draws(args, kwargs.get("rngs")), **kwargs)

    return applied


class TrainState:
    """Each new state is taken for the old one, changed."""

    tx: rl.Value

    @classmethod
    def create(cls, **kwargs: rl.Value) -> rl.Value:
        if rl.is_seen(kwargs.get("tx")) and "tx" in kwargs:
            kwargs["tx"].init(kwargs.get("params"))
        return cls().replace(step=rl.counter(), **kwargs)

    def replace(self, **updates: rl.Value) -> rl.Value:
        for name, value in updates.items():
            setattr(self, name, _drawing(value) if name == "apply_fn" and not rl.is_seen(value) else value)
        return self

    def apply_gradients(self, *, grads: rl.Value, **kwargs: rl.Value) -> rl.Value:
        _update(self.tx, grads)
        return self.replace(**kwargs)
