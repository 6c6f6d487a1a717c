"""What MPI and NCCL share."""

import ranklint as rl

RANK = rl.new_rank()


class Everyone:
    """A communicator of all the ranks. Any other value stands for a subgroup, or for one that we cannot see."""


class Subgroup:
    pass


def announce(name: str, communicator: rl.Value) -> None:
    rl.collective(None if _is_a(communicator, Everyone) else communicator or Subgroup(), how=name)
    if not rl.is_seen(communicator):
        rl.world(None)


def _is_a(value: rl.Value, kind: rl.Value) -> rl.Value:
    return rl.is_seen(value) and isinstance(value, kind)


def reduce(name: str, source: rl.Value, target: rl.Value, count: rl.Value, op: rl.Value, comm: rl.Value) -> None:
    announce(name, comm)
    how = op if _is_a(op, str) and not _is_a(comm, Subgroup) else "other"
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
