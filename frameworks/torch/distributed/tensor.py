"""DTensors, and the tensor and context parallelism that is built on them."""

import _groups
import ranklint as rl
from _classes import _is_a

from . import tensor as _self
from .device_mesh import DeviceMesh, _group_of, _is_exact_list, init_device_mesh

parallel = experimental = placement_types = api = style = device_mesh = _self
_UNSEEN = rl.unseen()


class Shard:
    def __init__(self, dim: rl.Value) -> None:
        self.dim = dim


class Replicate:
    pass


class Partial:
    def __init__(self, reduce_op: rl.Value = "sum") -> None:
        self.reduce_op = reduce_op


def _is_readable(mesh: rl.Value, placements: rl.Value) -> rl.Value:
    return _is_a(mesh, DeviceMesh) and _is_exact_list(placements)


def _group_at(mesh: rl.Value, placements: rl.Value, index: rl.Value) -> rl.Value:
    return mesh._group if len(placements) == 1 else mesh.get_group(index)


def _moved(local: rl.Value, old: rl.Value, new: rl.Value, group: rl.Value) -> rl.Value:
    """The local tensor after its placement along one axis has changed."""
    if _is_a(old, Replicate) and (_is_a(new, Replicate) or _is_a(new, Shard)):
        return local
    if _is_a(old, Partial) and _is_a(new, Partial):
        return local
    if _is_a(old, Partial) and _is_a(new, Replicate):
        _groups.meet(group, "all_reduce")
        op = {"sum": "sum", "avg": "mean"}.get(old.reduce_op, "other") if rl.known(old.reduce_op) else "other"
        # What autograd makes of it has changed between releases.
        return rl.derive(local, rl.world_size()) if rl.is_live(local) else _groups.reduced(local, op, group)
    if _is_a(old, Partial) and _is_a(new, Shard):
        _groups.meet(group, "reduce_scatter")
    elif _is_a(old, Shard) and _is_a(new, Replicate):
        _groups.meet(group, "all_gather")
    return rl.derive(_groups.reduced(local, "other", group), rl.world_size())


def _placed(local: rl.Value, mesh: rl.Value, placements: rl.Value) -> rl.Value:
    """A DTensor is its local tensor with two more methods. What is computed from it has no known placements."""
    tensor = rl.own_copy(local)

    def changed_to(wanted: rl.Value) -> rl.Value:
        result = rl.own_copy(tensor)
        for index, old in enumerate(placements):
            result = _moved(result, old, wanted[index], _group_at(mesh, placements, index))
        return result

    def redistribute(device_mesh: rl.Value = None, placements: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        return _placed(changed_to(placements), mesh, placements) if _is_exact_list(placements) else rl.unseen(tensor)

    tensor.redistribute = redistribute
    tensor.full_tensor = lambda **kwargs: changed_to([Replicate() for _ in placements])
    tensor.device_mesh = mesh
    return tensor


class DTensor:
    @staticmethod
    def from_local(
        local_tensor: rl.Value, device_mesh: rl.Value = None, placements: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        if rl.is_seen(local_tensor) or not _is_readable(device_mesh, placements):
            return rl.unseen(local_tensor)
        return _placed(local_tensor, device_mesh, placements)


def distribute_tensor(
    tensor: rl.Value, device_mesh: rl.Value = None, placements: rl.Value = None, *, src_data_rank: rl.Value = 0
) -> rl.Value:
    if not _is_readable(device_mesh, placements):
        return rl.unseen(tensor)
    if src_data_rank is not None:
        for index, placement in enumerate(placements):
            _groups.meet(
                _group_at(device_mesh, placements, index),
                "scatter of the shards" if _is_a(placement, Shard) else "broadcast",
            )
    return _placed(rl.unseen(tensor), device_mesh, placements)


class _Style:
    def __init__(self, **kwargs: rl.Value) -> None:
        layout = kwargs.get("input_layouts")
        if rl.is_seen(layout) and isinstance(layout, list) and layout:
            layout = layout[0]
        if not rl.is_seen(layout) or (isinstance(layout, Shard) and layout.dim == 0):
            _Plan.gathers_batches = True


class _Plan:
    gathers_batches = False


ColwiseParallel = RowwiseParallel = SequenceParallel = PrepareModuleInput = PrepareModuleOutput = _Style


def parallelize_module(
    module: rl.Value, device_mesh: rl.Value = None, parallelize_plan: rl.Value = None, **kwargs: rl.Value
) -> rl.Value:
    group = _group_of(device_mesh)
    if not _groups.is_alone(group):
        _groups.Shards.lie_over(group)
        shares_batch = rl.is_seen(parallelize_plan) and not _Plan.gathers_batches
        rl.partition(module, other=group, how="tensor" if shares_batch else "in place")
        # Its layers reduce by themselves what they must.
        rl.wrap(module, other=group, how="spmd")
    return module


def context_parallel(mesh: rl.Value, **kwargs: rl.Value) -> rl.Value:
    if not _groups.is_alone(_group_of(mesh)):
        rl.partition(None, other=_group_of(mesh), when=False, how="context")
    return rl.derive()


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
