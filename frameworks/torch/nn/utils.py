import ranklint as rl

from . import utils as _self

parametrizations = clip_grad = _self
weight_norm = spectral_norm = rl.first
parameters_to_vector = rl.gather


def clip_grad_value_(parameters: rl.Value, clip_value: rl.Value, foreach: rl.Value = None) -> None:
    # With no limit, the call only measures the norm.
    is_measurement = clip_value > 1e6 if rl.known(clip_value) else rl.follows(clip_value, "unlimited")
    if not is_measurement:
        rl.clip(None, (parameters, clip_value))


def clip_grad_norm_(parameters: rl.Value, max_norm: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    clip_grad_value_(parameters, max_norm)
    return rl.derive()


clip_grad_norm = clip_grad_norm_


def clip_grads_with_norm_(
    parameters: rl.Value, max_norm: rl.Value, total_norm: rl.Value, foreach: rl.Value = None
) -> None:
    clip_grad_value_((parameters, total_norm), max_norm)
