"""DTensors, and the tensor and context parallelism that is built on them."""

import _groups
import ranklint as rl

from . import tensor as _self
from .device_mesh import DeviceMesh, init_device_mesh

parallel = experimental = placement_types = api = style = _self
_UNSEEN = rl.unseen()


class Shard:
    def __init__(self, dim: rl.Value) -> None:
        self.dim = dim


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


def _group_of(mesh: rl.Value) -> rl.Value:
    return mesh._group if rl.is_seen(mesh) and isinstance(mesh, DeviceMesh) else mesh


def parallelize_module(
    module: rl.Value, device_mesh: rl.Value = None, parallelize_plan: rl.Value = None, **kwargs: rl.Value
) -> rl.Value:
    group = _group_of(device_mesh)
    if not _groups.is_alone(group):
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
