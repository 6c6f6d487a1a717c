"""Distributed checkpoints: every rank takes part, and writes files of its own."""

import ranklint as rl

from ..nn.parallel import DistributedDataParallel
from ..optim import Optimizer
from . import checkpoint as _self

state_dict = state_dict_saver = state_dict_loader = stateful = filesystem = _self


class Stateful:
    pass


def FileSystemWriter(path: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return path


def _state_of(owner: rl.Value, kwargs: rl.Value) -> rl.Value:
    """Options may ask for the shards to be gathered."""
    state = rl.mark(rl.derive(), rl.store(owner, how="other" if "options" in kwargs else ""))
    state._taken_from = lambda: owner
    return state


def get_model_state_dict(model: rl.Value, **kwargs: rl.Value) -> rl.Value:
    # A replica holds all the weights.
    if not (rl.is_seen(model) and type(model) is DistributedDataParallel):
        rl.collective(None, how="state_dict")
    return _state_of(model, kwargs)


def get_optimizer_state_dict(model: rl.Value, optimizers: rl.Value, **kwargs: rl.Value) -> rl.Value:
    get_model_state_dict(model, options=None)
    return _state_of(optimizers, kwargs)


def get_state_dict(model: rl.Value, optimizers: rl.Value, **kwargs: rl.Value) -> rl.Value:
    state = _state_of(optimizers, kwargs)
    return get_model_state_dict(model, **kwargs), state


def set_model_state_dict(model: rl.Value, model_state_dict: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.load(model, model_state_dict)
    return rl.derive()


def set_optimizer_state_dict(
    model: rl.Value, optimizers: rl.Value, optim_state_dict: rl.Value, **kwargs: rl.Value
) -> None:
    rl.restore(optimizers if rl.is_seen(optimizers) and isinstance(optimizers, Optimizer) else None)


def set_state_dict(
    model: rl.Value, optimizers: rl.Value, *, model_state_dict: rl.Value, optim_state_dict: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    set_optimizer_state_dict(model, optimizers, optim_state_dict)
    return set_model_state_dict(model, model_state_dict)


def save(
    state_dict: rl.Value, *, process_group: rl.Value = None, no_dist: rl.Value = False, **kwargs: rl.Value
) -> rl.Value:
    if not no_dist:
        rl.collective(process_group, how="distributed checkpoint")
        rl.save(None, state_dict, amount=kwargs.get("checkpoint_id", kwargs.get("storage_writer")), how="sharded")
    rl.state_entries("saves", state_dict)
    return rl.derive()


async_save = save


def _fill(state: rl.Value, stored: rl.Value) -> None:
    """A load fills the dict in place, and calls `load_state_dict` on what has one."""
    for key, part in list(state.items()):
        if rl.known(key) and rl.is_closed(part) and hasattr(part, "load_state_dict"):
            if isinstance(part, Optimizer):
                _ask_for(part.state_dict())
            part.load_state_dict(stored[key])
        elif rl.known(key) and (rl.known(part) or rl.has_parameters(part)):
            state[key] = stored[key]
        elif not rl.is_seen(part) and rl.is_seen(part._owner):
            _ask_for(part)
        elif not rl.is_seen(part) and rl.is_seen(part._taken_from):
            rl.load(part._taken_from(), stored)
        else:
            rl.restore(None)
            rl.unseen(part)


def _ask_for(state: rl.Value) -> None:
    """A load reads only what the state has a place for, and a new optimizer has no moments yet."""
    if not rl.is_seen(state) and rl.is_seen(state._owner):
        state._owner()._asked_for_nothing = True


def load(
    state_dict: rl.Value, *, process_group: rl.Value = None, no_dist: rl.Value = False, **kwargs: rl.Value
) -> None:
    if not no_dist:
        rl.collective(process_group, how="distributed checkpoint")
    rl.load(None)
    rl.state_entries("restores", state_dict)
    if rl.is_seen(state_dict) and isinstance(state_dict, dict):
        _fill(state_dict, rl.stored())
    elif not rl.has_parameters(state_dict):
        rl.unseen(state_dict)


def save_state_dict(
    state_dict: rl.Value,
    storage_writer: rl.Value,
    process_group: rl.Value = None,
    coordinator_rank: rl.Value = 0,
    no_dist: rl.Value = False,
    planner: rl.Value = None,
) -> rl.Value:
    return save(state_dict, process_group=process_group, no_dist=no_dist, storage_writer=storage_writer)


def load_state_dict(
    state_dict: rl.Value,
    storage_reader: rl.Value,
    process_group: rl.Value = None,
    coordinator_rank: rl.Value = 0,
    no_dist: rl.Value = False,
    planner: rl.Value = None,
) -> None:
    load(state_dict, process_group=process_group, no_dist=no_dist)


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
