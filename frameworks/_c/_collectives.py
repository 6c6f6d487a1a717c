"""What MPI and NCCL share."""

import _groups
import ranklint as rl
from _classes import _is_a

RANK = rl.new_rank()


class Everyone:
    """A communicator of all the ranks. Any other value stands for a subgroup, or for one that we cannot see."""


class Subgroup:
    pass


def announce(name: str, communicator: rl.Value) -> None:
    rl.collective(None if _is_a(communicator, Everyone) else communicator or Subgroup(), how=name)
    if not rl.is_seen(communicator):
        rl.world(None)


def split(communicator: rl.Value, part: rl.Value) -> None:
    """`part` points to the new communicator, whose variable may name its axis."""
    announce("split", communicator)
    rl.c_write(part, rl.name(Subgroup(), part))


def rank_in(communicator: rl.Value) -> rl.Value:
    return rl.coordinate(communicator) if _is_a(communicator, Subgroup) else RANK


def size_of(communicator: rl.Value) -> rl.Value:
    return _groups.size_of(communicator) if _is_a(communicator, Subgroup) else rl.world_size()


def reduce(name: str, source: rl.Value, target: rl.Value, count: rl.Value, op: rl.Value, comm: rl.Value) -> None:
    announce(name, comm)
    has_all_replicas = not _is_a(comm, Subgroup) or _groups.holds_the_replicas(comm)
    how = op if _is_a(op, str) and has_all_replicas else "other"
    if rl.has_gradients(target) or rl.has_parameters(target):
        rl.across_ranks(target, how)
    else:
        rl.c_reduce(how, target, source, count)


def receive(buffer: rl.Value) -> None:
    if rl.has_parameters(buffer):
        rl.load(None, how="broadcast")
    elif rl.has_gradients(buffer):
        rl.across_ranks(buffer, "other")
    else:
        rl.c_receive(buffer)
