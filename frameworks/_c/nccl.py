import ranklint as rl

from . import _collectives, _streams

ncclSum = "sum"
ncclAvg = "mean"


def ncclCommInitRank(comm: rl.Value, ranks: rl.Value, identifier: rl.Value, rank: rl.Value, *args: rl.Value) -> None:
    rl.world(None)
    rl.c_identify(rank, _collectives.RANK)

    # A part of the world size, as in `size / 2`, makes a subgroup.
    if rl.has_world_size(ranks) and ranks != rl.world_size() and not rl.follows(ranks, "all-ranks"):
        rl.c_write(comm, _collectives.Subgroup())
    else:
        rl.c_identify(rl.declare_world(ranks), rl.world_size())
        rl.c_write(comm, _collectives.Everyone())


ncclCommInitRankConfig = ncclCommInitRank


def ncclCommInitAll(comms: rl.Value, devices: rl.Value, *args: rl.Value) -> None:
    rl.world(None)
    rl.declare_world(devices)
    rl.c_write(rl.c_element(comms, rl.counter(), False), _collectives.Everyone())


def ncclCommSplit(comm: rl.Value, color: rl.Value, key: rl.Value, part: rl.Value, *args: rl.Value) -> None:
    _collectives.split(comm, part)


def ncclCommCount(comm: rl.Value, count: rl.Value) -> None:
    rl.c_write(count, _collectives.size_of(comm))


def ncclCommUserRank(comm: rl.Value, rank: rl.Value) -> None:
    rl.c_write(rank, _collectives.rank_in(comm))


def ncclAllReduce(
    send: rl.Value, to: rl.Value, count: rl.Value, kind: rl.Value, op: rl.Value, comm: rl.Value, stream: rl.Value
) -> None:
    _streams.enter(stream)
    _collectives.reduce("all_reduce", send, to, count, op, comm)
    _streams.leave(stream, to)


def ncclReduceScatter(
    send: rl.Value, to: rl.Value, count: rl.Value, kind: rl.Value, op: rl.Value, comm: rl.Value, stream: rl.Value
) -> None:
    _streams.enter(stream)
    _collectives.reduce("reduce_scatter", send, to, count, op, comm)
    _streams.leave(stream, to)


def ncclReduce(send: rl.Value, to: rl.Value, count: rl.Value, kind: rl.Value, op: rl.Value, *rest: rl.Value) -> None:
    _streams.enter(rest[-1])
    _collectives.reduce("reduce", send, to, count, op, rest[-2])
    _streams.leave(rest[-1], to)


def _exchange(name: str, position: int) -> rl.Value:
    def exchange(*args: rl.Value) -> None:
        _streams.enter(args[-1])
        _collectives.announce(name, args[-2])
        _collectives.receive(args[position])
        _streams.leave(args[-1], args[position])

    return exchange


ncclAllGather = _exchange("all_gather", 1)
ncclBroadcast = _exchange("broadcast", 1)
ncclBcast = _exchange("broadcast", 0)


def ncclRecv(buffer: rl.Value, *args: rl.Value) -> None:
    _collectives.receive(buffer)


def ncclSend(*args: rl.Value) -> None:
    pass


def ncclCommDestroy(comm: rl.Value) -> None:
    _streams.wait_for_all()


ncclCommFinalize = ncclCommAbort = ncclCommDestroy
