"""The collectives that autograd sees."""

import _groups
import ranklint as rl

from . import nn as functional


def all_reduce(tensor: rl.Value, op: rl.Value = "sum", group: rl.Value = None) -> rl.Value:
    if _groups.is_alone(group):
        return tensor
    rl.collective(group, how="all_reduce")
    tensor = rl.agreed(tensor)
    is_plain = _groups.has_only_replicas(group)
    if op == "sum" and is_plain:
        return rl.multiply(tensor, _groups.size_of(group), implicit=True)
    return tensor if op == "mean" and is_plain else rl.derive(tensor, rl.world_size())


def all_gather(tensor: rl.Value, group: rl.Value = None) -> rl.Value:
    rl.collective(group, how="all_gather")
    tensor = rl.agreed(tensor)
    return rl.derive(tensor, rl.world_size())


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
