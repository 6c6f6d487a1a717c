"""Megatron Core's `parallel_state`: one mesh of tensor, context, data and pipeline axes. All else counts as unseen."""

import _groups
import ranklint as rl

from . import megatron as _self

core = parallel_state = mpu = _self
_UNSEEN = rl.unseen()
_AXES = ("tp", "cp", "dp", "pp")


def _make_groups(sizes: rl.Value) -> rl.Value:
    """All at once: one that was first asked for under a test of the rank would be two groups afterwards."""
    groups = {}
    for name in ("tp", "cp", "dp", "pp", "dp_cp", "tp_pp", "tp_cp"):
        axes = name.split("_")
        size: rl.Value = 1
        for axis, own in zip(_AXES, sizes, strict=False):
            if axis in axes and not (rl.known(own) and own == 1):
                size = None
        groups[name] = _groups.along(rl.mesh(_AXES, sizes), name, axes, size)
    return groups


class _State:
    groups = _make_groups((None, None, None, None))


def initialize_model_parallel(
    tensor_model_parallel_size: rl.Value = 1,
    pipeline_model_parallel_size: rl.Value = 1,
    *args: rl.Value,
    **kwargs: rl.Value,
) -> None:
    rl.collective(None, how="new_group")
    context = None if args else kwargs.get("context_parallel_size", 1)
    _State.groups = _make_groups((tensor_model_parallel_size, context, None, pipeline_model_parallel_size))


def _group(name: str) -> rl.Value:
    return _State.groups[name]


def _questions(name: str) -> rl.Value:
    """The functions that give this group, its size, and this rank's place in it."""

    def group(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return _group(name)

    return group, lambda: _groups.size_of(group()), lambda: _groups.rank_in(group())


get_tensor_model_parallel_group, get_tensor_model_parallel_world_size, get_tensor_model_parallel_rank = _questions("tp")
get_context_parallel_group, get_context_parallel_world_size, get_context_parallel_rank = _questions("cp")
get_pipeline_model_parallel_group, get_pipeline_model_parallel_world_size, get_pipeline_model_parallel_rank = (
    _questions("pp")
)
get_model_parallel_group = _questions("tp_pp")[0]
get_tensor_and_context_parallel_group = _questions("tp_cp")[0]


def get_data_parallel_group(with_context_parallel: rl.Value = False, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    if args or kwargs.get("partial_data_parallel"):
        return _groups.Group("part")
    return _group("dp_cp") if with_context_parallel else _group("dp")


get_data_parallel_group_gloo = get_data_parallel_group


def get_data_parallel_world_size(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return _groups.size_of(get_data_parallel_group(*args, **kwargs))


def get_data_parallel_rank(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return _groups.rank_in(get_data_parallel_group(*args, **kwargs))


def is_pipeline_first_stage(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return get_pipeline_model_parallel_rank() == 0


def is_pipeline_last_stage(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return get_pipeline_model_parallel_rank() == get_pipeline_model_parallel_world_size() - 1


def _some_rank(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive(get_data_parallel_rank())


get_tensor_model_parallel_src_rank = get_data_parallel_src_rank = get_model_parallel_src_rank = _some_rank
get_pipeline_model_parallel_first_rank = get_pipeline_model_parallel_last_rank = _some_rank
get_pipeline_model_parallel_next_rank = get_pipeline_model_parallel_prev_rank = _some_rank


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
