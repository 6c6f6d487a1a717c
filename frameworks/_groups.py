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
# On a mesh it is not the job's size.
_REPLICAS = rl.new_world_size()


def along(mesh: rl.Value, name: rl.Value, axes: rl.Value, size: rl.Value = None) -> rl.Value:
    """The group along these axes of what `rl.mesh` has returned."""
    return rl.lay_along(Group(name, size), mesh, axes)


def is_world(group: rl.Value) -> rl.Value:
    return (rl.known(group) and group is None) or rl.is_same(group, WORLD)


def is_alone(group: rl.Value) -> rl.Value:
    return rl.is_seen(group) and isinstance(group, Group) and rl.known(group._size) and group._size == 1


def holds_the_replicas(group: rl.Value) -> rl.Value:
    """Whether it has one rank for each share of the data, and so W ranks."""
    if rl.lies_along(group) is not None:
        return rl.lies_along(group) == "data"
    return is_world(group) or (rl.follows(group, "data-axis") and not rl.follows(group, "part-of-an-axis"))


def has_only_replicas(group: rl.Value) -> rl.Value:
    """Whether a sum over it adds up gradients of one and the same weights."""
    return holds_the_replicas(group) or rl.lies_along(group) == "part"


def size_of(group: rl.Value) -> rl.Value:
    if is_alone(group):
        return 1
    if is_world(group):
        return rl.world_size()
    return _REPLICAS if rl.lies_along(group) is None and holds_the_replicas(group) else rl.group_size(group)


def rank_in(group: rl.Value) -> rl.Value:
    if is_alone(group):
        return 0
    return _ranks.GLOBAL if is_world(group) else rl.coordinate(group)


def meet(group: rl.Value, name: rl.Value, tensor: rl.Value = None) -> None:
    if not is_alone(group):
        rl.collective(group, tensor, how=name)


def reduced(tensor: rl.Value, op: rl.Value, group: rl.Value) -> rl.Value:
    if is_world(group):
        return rl.agreed(rl.across_ranks(tensor, op))
    if is_alone(group):
        return tensor
    return rl.agreed(rl.across_ranks(tensor, op if has_only_replicas(group) else "other", size_of(group)))


class Shards:
    """The groups over which the program has sharded parameters, where they lie along the axes of a mesh."""

    of_data: rl.Value = None
    of_model: rl.Value = None
    are_elsewhere = False

    @staticmethod
    def lie_over(group: rl.Value) -> None:
        if rl.lies_along(group) is None:
            Shards.are_elsewhere = True
        elif rl.lies_along(group) == "model":
            Shards.of_model = group
        else:
            Shards.of_data = group

    @staticmethod
    def gather() -> rl.Value:
        if Shards.are_elsewhere or (Shards.of_data is None and Shards.of_model is None):
            return rl.collective(None, how="all_gather")
        if Shards.of_data is not None and Shards.of_model is not None:
            rl.collective(Shards.of_model, how="all_gather")
        return rl.collective(Shards.of_model if Shards.of_data is None else Shards.of_data, how="all_gather")
