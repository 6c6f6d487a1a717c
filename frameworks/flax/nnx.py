import jax
import ranklint as rl
from jax import jit, shard_map


def _or_decorator(transform: rl.Value) -> rl.Value:
    """Unlike JAX's own, these return a decorator if they are given no function."""

    def transformed(f: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        return (lambda later: transform(later, **kwargs)) if f is None else transform(f, **kwargs)

    return transformed


grad = _or_decorator(jax.grad)
value_and_grad = _or_decorator(jax.value_and_grad)
pmap = _or_decorator(jax.pmap)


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
