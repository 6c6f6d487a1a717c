"""Distributed checkpoints: every rank takes part, and writes files of its own."""

import ranklint as rl

from . import checkpoint as _self

state_dict = state_dict_saver = state_dict_loader = _self


def get_model_state_dict(model: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.collective(None, how="state_dict")
    return rl.derive()


def get_optimizer_state_dict(model: rl.Value, optimizers: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return get_model_state_dict(model)


def get_state_dict(model: rl.Value, optimizers: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return get_model_state_dict(model), rl.derive()


def set_model_state_dict(model: rl.Value, model_state_dict: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.load(model)
    return rl.derive()


def save(
    state_dict: rl.Value, *, process_group: rl.Value = None, no_dist: rl.Value = False, **kwargs: rl.Value
) -> rl.Value:
    if not no_dist:
        rl.collective(process_group, how="distributed checkpoint")
    return rl.derive()


async_save = save


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
