"""Groups of ranks. A group lies along one axis of the world, which its name tells: see conventions.txt."""

import _ranks
import ranklint as rl


class Group:
    def __init__(self, name: rl.Value = None, size: rl.Value = None) -> None:
        self._size = size
        rl.name(self, name)

    @property
    def _as_group(self) -> rl.Value:
        return None if is_world(self) else self

    def size(self) -> rl.Value:
        return size_of(self)

    def rank(self) -> rl.Value:
        return rank_in(self)


WORLD = Group("world")


def is_world(group: rl.Value) -> rl.Value:
    return (rl.known(group) and group is None) or rl.is_same(group, WORLD)


def is_alone(group: rl.Value) -> rl.Value:
    return rl.is_seen(group) and isinstance(group, Group) and rl.known(group._size) and group._size == 1


def holds_the_replicas(group: rl.Value) -> rl.Value:
    """Whether it has one rank for each share of the data, and so W ranks."""
    return is_world(group) or (rl.follows(group, "data-axis") and not rl.follows(group, "part-of-an-axis"))


def size_of(group: rl.Value) -> rl.Value:
    if is_alone(group):
        return 1
    return rl.world_size() if holds_the_replicas(group) else rl.group_size(group)


def rank_in(group: rl.Value) -> rl.Value:
    if is_alone(group):
        return 0
    return _ranks.GLOBAL if is_world(group) else rl.coordinate(group)


def meet(group: rl.Value, name: rl.Value) -> None:
    if not is_alone(group):
        rl.collective(group, how=name)


def reduced(tensor: rl.Value, op: rl.Value, group: rl.Value) -> rl.Value:
    if is_alone(group):
        return tensor
    return rl.agreed(rl.across_ranks(tensor, op if holds_the_replicas(group) else "other"))
