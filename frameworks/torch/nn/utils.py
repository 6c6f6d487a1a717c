import itertools

import ranklint as rl

from . import utils as _self

parametrizations = clip_grad = _self
weight_norm = spectral_norm = rl.first
parameters_to_vector = rl.gather


def _use_up(parameters: rl.Value) -> rl.Value:
    is_chain = rl.is_closed(parameters) and type(parameters) is itertools.chain
    return rl.use_up(parameters._iterables[0] if is_chain and parameters._iterables else parameters)


def _clip(parameters: rl.Value, limit: rl.Value, engine: rl.Value = None, how: rl.Value = "") -> rl.Value:
    # With no limit, the call only measures the norm.
    is_measurement = limit > 1e6 if rl.known(limit) else rl.follows(limit, "unlimited")
    if _use_up(parameters) and not is_measurement:
        rl.hazard(None, how="empty")
    if not is_measurement:
        rl.clip(engine, (parameters, limit), amount=limit, how=how)
    return rl.derive()


def clip_grad_value_(parameters: rl.Value, clip_value: rl.Value, foreach: rl.Value = None) -> None:
    _clip(parameters, clip_value, how="by value")


def clip_grad_norm_(parameters: rl.Value, max_norm: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return _clip(parameters, max_norm)


clip_grad_norm = clip_grad_norm_


def clip_grads_with_norm_(
    parameters: rl.Value, max_norm: rl.Value, total_norm: rl.Value, foreach: rl.Value = None
) -> None:
    _clip((parameters, total_norm), max_norm, how="other")
