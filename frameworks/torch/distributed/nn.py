"""The collectives that autograd sees."""

import ranklint as rl

from . import nn as functional


def all_reduce(tensor: rl.Value, op: rl.Value = "sum", group: rl.Value = None) -> rl.Value:
    rl.collective(group, how="all_reduce")
    tensor = rl.agreed(tensor)
    if op == "sum" and group is None:
        return rl.multiply(tensor, rl.world_size(), implicit=True)
    return tensor if op == "mean" and group is None else rl.derive(tensor, rl.world_size())


def all_gather(tensor: rl.Value, group: rl.Value = None) -> rl.Value:
    rl.collective(group, how="all_gather")
    tensor = rl.agreed(tensor)
    return rl.derive(tensor, rl.world_size())


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
