"""mpi4py. A method with a capital works on buffers in place, and one without returns its result."""

import _ranks
import ranklint as rl

SUM = "sum"
MAX = MIN = PROD = LAND = LOR = MAXLOC = MINLOC = "other"
IN_PLACE = "in place"


def _buffer(given: rl.Value) -> rl.Value:
    """A buffer may come with its type, as `[array, MPI.FLOAT]`."""
    return given[0] if rl.is_seen(given) and isinstance(given, list) and given else given


class Request:
    def Wait(self, status: rl.Value = None) -> None:
        rl.wait(self)

    wait = Test = test = Wait

    @staticmethod
    def Waitall(*args: rl.Value, **kwargs: rl.Value) -> None:
        rl.wait(None)

    waitall = Waitany = Testall = Waitall


class Comm:
    def __init__(self, comm: rl.Value = None) -> None:
        self._group = self if comm is None else None

    def _collective(self, name: rl.Value) -> None:
        rl.world(None, how="mpi")
        rl.collective(self._group, how=name)

    def Get_rank(self) -> rl.Value:
        return _ranks.GLOBAL if self._group is None else rl.derive(_ranks.GLOBAL)

    def Get_size(self) -> rl.Value:
        return rl.world_size() if self._group is None else rl.derive(rl.world_size())

    rank = property(Get_rank)
    size = property(Get_size)

    def Dup(self, info: rl.Value = None) -> rl.Value:
        return self

    def Split(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self._collective("split")
        return Comm()

    Split_type = Create = Split

    def Barrier(self) -> None:
        self._collective("barrier")

    barrier = Barrier

    def _reduced(self, name: rl.Value, value: rl.Value, op: rl.Value) -> rl.Value:
        self._collective(name)
        return rl.agreed(rl.across_ranks(value, op if self._group is None else "other"))

    def allreduce(self, sendobj: rl.Value, op: rl.Value = SUM) -> rl.Value:
        return self._reduced("all_reduce", rl.own_copy(sendobj), op)

    def reduce(self, sendobj: rl.Value, op: rl.Value = SUM, root: rl.Value = 0) -> rl.Value:
        return self._reduced("reduce", rl.own_copy(sendobj), op)

    def _reduce_into(self, name: rl.Value, sendbuf: rl.Value, recvbuf: rl.Value, op: rl.Value) -> None:
        target = _buffer(recvbuf)
        source = target if rl.known(sendbuf) else rl.own_copy(_buffer(sendbuf))
        rl.replace(target, self._reduced(name, source, op))

    def Allreduce(self, sendbuf: rl.Value, recvbuf: rl.Value, op: rl.Value = SUM) -> None:
        self._reduce_into("all_reduce", sendbuf, recvbuf, op)

    def Reduce(self, sendbuf: rl.Value, recvbuf: rl.Value, op: rl.Value = SUM, root: rl.Value = 0) -> None:
        self._reduce_into("reduce", sendbuf, recvbuf, op)

    def Iallreduce(self, sendbuf: rl.Value, recvbuf: rl.Value, op: rl.Value = SUM) -> rl.Value:
        self.Allreduce(sendbuf, recvbuf, op)
        request = Request()
        rl.launch(_buffer(recvbuf), _buffer(recvbuf), other=request)
        return request

    def bcast(self, obj: rl.Value, root: rl.Value = 0) -> rl.Value:
        self._collective("broadcast")
        rl.load(None, how="broadcast")
        return rl.unseen()

    def Bcast(self, buf: rl.Value, root: rl.Value = 0) -> None:
        self.bcast(None)
        rl.replace(_buffer(buf), rl.agreed(_buffer(buf)))

    def allgather(self, sendobj: rl.Value) -> rl.Value:
        return rl.derive(self._reduced("all_gather", sendobj, MAX), rl.world_size())

    def gather(self, sendobj: rl.Value, root: rl.Value = 0) -> rl.Value:
        return rl.derive(self._reduced("gather", sendobj, MAX), rl.world_size())

    def Allgather(self, sendbuf: rl.Value, recvbuf: rl.Value) -> None:
        self._reduce_into("all_gather", sendbuf, recvbuf, MAX)

    def Gather(self, sendbuf: rl.Value, recvbuf: rl.Value, root: rl.Value = 0) -> None:
        self._reduce_into("gather", sendbuf, recvbuf, MAX)

    def scatter(self, sendobj: rl.Value, root: rl.Value = 0) -> rl.Value:
        self._collective("scatter")
        return rl.unseen(_ranks.GLOBAL)

    def Scatter(self, sendbuf: rl.Value, recvbuf: rl.Value, root: rl.Value = 0) -> None:
        rl.replace(_buffer(recvbuf), self.scatter(sendbuf))

    def send(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.across_ranks(_buffer(args[0]) if args else None, "other")
        rl.load(None, how="broadcast")
        return rl.unseen()

    Send = Recv = Isend = Irecv = Sendrecv = isend = recv = irecv = sendrecv = send
    Allgatherv = Allgather
    Gatherv = Gather
    Scatterv = Scatter
    Abort = staticmethod(rl.end_program)


Intracomm = Comm
COMM_WORLD = Comm(comm="all")
