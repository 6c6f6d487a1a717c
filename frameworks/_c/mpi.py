import ranklint as rl

from . import _collectives

MPI_COMM_WORLD = _collectives.Everyone()
MPI_IN_PLACE = "in place"
MPI_SUM = "sum"
MPI_SUCCESS = 0


class _Request:
    pass


def _start(buffer: rl.Value, request: rl.Value) -> None:
    handle = _Request()
    rl.c_write(request, handle)
    rl.c_launch(handle, buffer)


def _source(send: rl.Value, receive: rl.Value) -> rl.Value:
    return receive if rl.known(send) else send


def MPI_Init(*args: rl.Value) -> None:
    rl.world(None)


MPI_Init_thread = MPI_Init
MPI_Abort = rl.end_program


def MPI_Comm_rank(comm: rl.Value, rank: rl.Value) -> None:
    rl.c_write(rank, _collectives.rank_in(comm))


def MPI_Comm_size(comm: rl.Value, size: rl.Value) -> None:
    rl.c_write(size, _collectives.size_of(comm))


def MPI_Comm_dup(comm: rl.Value, copy: rl.Value) -> None:
    rl.c_write(copy, comm)


def MPI_Comm_split(comm: rl.Value, color: rl.Value, key: rl.Value, part: rl.Value) -> None:
    _collectives.split(comm, part)


def MPI_Comm_split_type(comm: rl.Value, kind: rl.Value, key: rl.Value, info: rl.Value, part: rl.Value) -> None:
    _collectives.split(comm, part)


def MPI_Comm_create(comm: rl.Value, group: rl.Value, part: rl.Value) -> None:
    _collectives.split(comm, part)


def MPI_Barrier(comm: rl.Value) -> None:
    _collectives.announce("barrier", comm)


def MPI_Allreduce(send: rl.Value, to: rl.Value, count: rl.Value, kind: rl.Value, op: rl.Value, comm: rl.Value) -> None:
    _collectives.reduce("all_reduce", _source(send, to), to, count, op, comm)


def MPI_Reduce_scatter(
    send: rl.Value, to: rl.Value, counts: rl.Value, kind: rl.Value, op: rl.Value, comm: rl.Value
) -> None:
    _collectives.reduce("reduce_scatter", _source(send, to), to, counts, op, comm)


MPI_Reduce_scatter_block = MPI_Reduce_scatter


def MPI_Iallreduce(send: rl.Value, to: rl.Value, *rest: rl.Value) -> None:
    MPI_Allreduce(send, to, *rest[:-1])
    _start(to, rest[-1])


def MPI_Reduce(
    send: rl.Value, to: rl.Value, count: rl.Value, kind: rl.Value, op: rl.Value, root: rl.Value, comm: rl.Value
) -> None:
    _collectives.reduce("reduce", _source(send, to), to, count, op, comm)


def MPI_Ireduce(send: rl.Value, to: rl.Value, *rest: rl.Value) -> None:
    MPI_Reduce(send, to, *rest[:-1])
    if not (rl.known(to) or to == send):
        _start(to, rest[-1])


def MPI_Bcast(buffer: rl.Value, count: rl.Value, kind: rl.Value, root: rl.Value, comm: rl.Value) -> None:
    _collectives.announce("broadcast", comm)
    _collectives.receive(buffer)


def MPI_Ibcast(buffer: rl.Value, *rest: rl.Value) -> None:
    # The root may read its buffer meanwhile, so no use of it is surely too early.
    MPI_Bcast(buffer, *rest[:-1])
    rl.c_write(rest[-1], _Request())


def _exchange(name: str, position: int) -> rl.Value:
    def exchange(*args: rl.Value) -> None:
        _collectives.announce(name, args[-1])
        _collectives.receive(args[position])

    return exchange


MPI_Allgather = MPI_Allgatherv = _exchange("all_gather", 3)
MPI_Gather = MPI_Gatherv = _exchange("gather", 3)
MPI_Alltoall = _exchange("all_to_all", 3)
MPI_Alltoallv = _exchange("all_to_all", 4)
MPI_Scan = MPI_Exscan = _exchange("scan", 1)


def MPI_Iallgather(*args: rl.Value) -> None:
    MPI_Allgather(*args[:-1])
    _start(args[3], args[-1])


def MPI_Scatter(*args: rl.Value) -> None:
    """Also MPI_Scatterv, which has one more argument before the buffer."""
    _collectives.announce("scatter", args[-1])
    rl.c_input_share(args[-5])


MPI_Scatterv = MPI_Scatter


def MPI_Recv(buffer: rl.Value, *args: rl.Value) -> None:
    _collectives.receive(buffer)


def MPI_Irecv(buffer: rl.Value, *args: rl.Value) -> None:
    _collectives.receive(buffer)
    rl.c_write(args[-1], _Request())


def MPI_Sendrecv(*args: rl.Value) -> None:
    _collectives.receive(args[5])


def MPI_Send(*args: rl.Value) -> None:
    pass


MPI_Ssend = MPI_Isend = MPI_Finalize = MPI_Comm_free = MPI_Send


def MPI_Wtime() -> rl.Value:
    return rl.c_clock()


def MPI_Wait(request: rl.Value, *args: rl.Value) -> None:
    handle = rl.c_read(request)
    if rl.c_any_launched():
        rl.wait(handle if rl.is_seen(handle) and isinstance(handle, _Request) else None)


def MPI_Test(request: rl.Value, done: rl.Value, *args: rl.Value) -> None:
    MPI_Wait(request)
    rl.c_compute(done)


def MPI_Waitall(count: rl.Value, requests: rl.Value, *results: rl.Value) -> None:
    if rl.c_any_launched():
        rl.wait(None)
    for result in results:
        rl.c_compute(result)


MPI_Waitany = MPI_Waitsome = MPI_Testall = MPI_Testany = MPI_Testsome = MPI_Waitall
