"""Collectives that return their result. A group may also be given as a mesh."""

import _groups
import ranklint as rl

from .device_mesh import _group_of

_OPS = {"sum": "sum", "SUM": "sum", "avg": "mean", "AVG": "mean", "mean": "mean"}


def _exchange(name: str, tensor: rl.Value, op: rl.Value, group: rl.Value) -> rl.Value:
    _groups.meet(_group_of(group), name)
    how = _OPS.get(op, "other") if rl.known(op) else "other"
    return _groups.reduced(rl.own_copy(tensor), how, _group_of(group))


def all_reduce(self: rl.Value, reduceOp: rl.Value, group: rl.Value, tag: rl.Value = "") -> rl.Value:
    return _exchange("all_reduce", self, reduceOp, group)


def reduce_scatter_tensor(
    self: rl.Value, reduceOp: rl.Value, scatter_dim: rl.Value, group: rl.Value, tag: rl.Value = ""
) -> rl.Value:
    return _exchange("reduce_scatter", self, reduceOp, group)


def all_gather_tensor(self: rl.Value, gather_dim: rl.Value, group: rl.Value, tag: rl.Value = "") -> rl.Value:
    return _exchange("all_gather", self, "other", group)


def broadcast(self: rl.Value, src: rl.Value, group: rl.Value, tag: rl.Value = "") -> rl.Value:
    return _exchange("broadcast", self, "other", group)


def all_to_all_single(
    self: rl.Value, output_split_sizes: rl.Value, input_split_sizes: rl.Value, group: rl.Value, tag: rl.Value = ""
) -> rl.Value:
    return _exchange("all_to_all", self, "other", group)


def wait_tensor(tensor: rl.Value) -> rl.Value:
    return tensor


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
