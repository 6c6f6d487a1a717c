import jax
import ranklint as rl
from jax import grad, jit, pmap, shard_map, value_and_grad


class Optimizer:
    def __init__(self, model: rl.Value, tx: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.model = model
        self.tx = tx

    def update(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        _update(self.tx, kwargs["grads"] if "grads" in kwargs else args[-1])


def _update(tx: rl.Value, grads: rl.Value) -> None:
    if rl.is_seen(tx):
        tx.update(grads)
    else:
        jax._step(tx, grads)


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
