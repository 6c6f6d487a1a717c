"""The collectives that autograd sees."""

import ranklint as rl

from . import nn as functional


def all_reduce(tensor, op="sum", group=None):
    if op == "sum" and group is None:
        return rl.multiply(tensor, rl.world_size(), implicit=True)
    return rl.derive(tensor, rl.world_size())


def all_gather(tensor, *args, **kwargs):
    return rl.derive(tensor, rl.world_size())
