"""The helper with which Brax's agents take a step. The rest counts as unseen."""

import jax
import ranklint as rl
from flax.nnx import _update

from . import brax as _self

training = gradients = _self
_UNSEEN = rl.unseen()


def gradient_update_fn(
    loss_fn: rl.Value, optimizer: rl.Value, pmap_axis_name: rl.Value, has_aux: rl.Value = False
) -> rl.Value:
    def take_step(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        result, own = jax.value_and_grad(loss_fn, has_aux=has_aux)(*args)
        _update(optimizer, own if pmap_axis_name is None else jax.lax.pmean(own, pmap_axis_name))
        return result, args[0], rl.derive()

    return take_step


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
