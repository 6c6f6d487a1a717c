"""Frozen data classes, which are changed by copying."""

import dataclasses

import ranklint as rl


def field(pytree_node: rl.Value = True, *, metadata: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return dataclasses.field(**kwargs)


def _replace(self: rl.Value, **overrides: rl.Value) -> rl.Value:
    return dataclasses.replace(self, **overrides)


def dataclass(clz: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    if clz is None:
        return dataclass
    clz.replace = _replace
    return clz


class PyTreeNode:
    replace = _replace
