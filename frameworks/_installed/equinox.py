"""Equinox. Its transformations are JAX's, with the arrays of a model in the place of its parameters."""

import jax
import ranklint as rl
from flax.nnx import _or_decorator

filter_jit = filter_checkpoint = jax.jit
filter_grad = _or_decorator(jax.grad)
filter_value_and_grad = _or_decorator(jax.value_and_grad)
filter_pmap = _or_decorator(jax.pmap)
filter_vmap = _or_decorator(jax.vmap)
apply_updates = filter = rl.first


class _Layers:
    def __getattr__(self, name: str) -> rl.Value:
        jax._note_new_weights()
        return rl.unseen()


nn = _Layers()


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
