import _groups
import _ranks
import ranklint as rl

from .. import distributed as _self
from .device_mesh import DeviceMesh, init_device_mesh

distributed_c10d = _self
ProcessGroup = _groups.Group


class ReduceOp:
    SUM = "sum"
    AVG = "mean"
    MAX = MIN = PRODUCT = BAND = BOR = "other"


reduce_op = ReduceOp


class group:
    WORLD = _groups.WORLD


GroupMember = group


class _Started:
    backend = None
    has_copy = False


def init_process_group(
    backend: rl.Value = None,
    init_method: rl.Value = None,
    timeout: rl.Value = None,
    world_size: rl.Value = -1,
    rank: rl.Value = -1,
    *args: rl.Value,
    **kwargs: rl.Value,
) -> None:
    if not (rl.known(world_size) and world_size == 1):
        _Started.backend = backend
        rl.declare_world(world_size)
        rl.declare_rank(rank)
        _ranks.meets_at(init_method)
        # The fake back end acts out a job in one process.
        is_fake = rl.known(backend) and backend == "fake"
        rl.identify(None, other=world_size, amount=rank, how="one machine" if is_fake else "group")
        rl.world(None, how="group")


def destroy_process_group(group: rl.Value = None) -> None:
    # One that was made of all the ranks is not the job's own.
    if _groups.is_world(group) and (group is None or not _Started.has_copy):
        rl.disband(None)


def is_available() -> rl.Value:
    return True


def is_initialized() -> rl.Value:
    return rl.has_started("init_process_group")


def get_world_size(group: rl.Value = None) -> rl.Value:
    return _groups.size_of(group)


def get_rank(group: rl.Value = None) -> rl.Value:
    # The group of a machine's ranks may be made by a launcher that this run has not been through.
    if rl.known(group) and rl.caller_mentions("local_rank(") and rl.caller_mentions("get_rank(group"):
        return _ranks.LOCAL
    return _groups.rank_in(group)


def get_node_local_rank(fallback_rank: rl.Value = None) -> rl.Value:
    return _ranks.LOCAL


class _Future:
    def __init__(self, work: rl.Value) -> None:
        self._work = work

    def wait(self) -> rl.Value:
        self._work.wait()
        return rl.derive()

    def __getattr__(self, name: str) -> rl.Value:
        # What is chained to it runs once it is done.
        self._work.wait()
        return rl.unseen()


class Work:
    def wait(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.wait(self)

    def get_future(self) -> rl.Value:
        return _Future(self)

    def is_completed(self) -> rl.Value:
        self.wait()
        return rl.unseen()


def _collective(name: rl.Value, output: rl.Value, group: rl.Value, async_op: rl.Value) -> rl.Value:
    _groups.meet(group, name, output)
    # A wrapper's `**kwargs` from a caller out of sight are no sign that anyone asks for it.
    if rl.has_unseen(async_op):
        rl.wait(None)
        return rl.unseen()
    if not async_op:
        # A back end runs its collectives in order.
        rl.wait(None)
        return None
    work = Work()
    rl.launch(output, output, other=work)
    return work


def all_reduce(
    tensor: rl.Value, op: rl.Value = ReduceOp.SUM, group: rl.Value = None, async_op: rl.Value = False
) -> rl.Value:
    if op == ReduceOp.AVG and rl.is_live(tensor) and rl.known(_Started.backend) and _Started.backend == "gloo":
        # Gloo sums and then divides in place, and autograd sees the division alone.
        reduced = _groups.reduced(tensor, "sum", group) / get_world_size(group)
    else:
        reduced = _groups.reduced(tensor, op, group)
    rl.replace(tensor, reduced)
    return _collective("all_reduce", tensor, group, async_op)


def reduce(
    tensor: rl.Value,
    dst: rl.Value = 0,
    op: rl.Value = ReduceOp.SUM,
    group: rl.Value = None,
    async_op: rl.Value = False,
    group_dst: rl.Value = None,
) -> rl.Value:
    is_metric = not rl.is_live(tensor) and not rl.has_gradients(tensor) and not rl.has_parameters(tensor)
    # The other ranks keep their own values.
    if not is_metric or not rl.known(dst) or group is not None or get_rank() == dst:
        rl.replace(tensor, _groups.reduced(tensor, op, group))
    return _collective("reduce", tensor, group, async_op)


def all_gather(tensor_list: rl.Value, tensor: rl.Value, group: rl.Value = None, async_op: rl.Value = False) -> rl.Value:
    gathered = rl.agreed(rl.derive(rl.detach(rl.across_ranks(tensor, "other")), rl.world_size()))
    rl.replace(tensor_list, gathered)
    if rl.is_seen(tensor_list) and not tensor_list:
        tensor_list.append(gathered)
    return _collective("all_gather", gathered, group, async_op)


def all_gather_into_tensor(
    output_tensor: rl.Value, input_tensor: rl.Value, group: rl.Value = None, async_op: rl.Value = False
) -> rl.Value:
    return all_gather(output_tensor, input_tensor, group, async_op)


def all_gather_object(object_list: rl.Value, obj: rl.Value, group: rl.Value = None) -> None:
    all_gather(object_list, obj, group)


def reduce_scatter_tensor(
    output: rl.Value, input: rl.Value, op: rl.Value = ReduceOp.SUM, group: rl.Value = None, async_op: rl.Value = False
) -> rl.Value:
    if not rl.has_gradients(input):
        return all_gather(output, input, group, async_op)
    # Each rank goes on with its own part of the reduced gradient.
    rl.replace(output, _groups.reduced(input, op, group))
    return _collective("reduce_scatter", output, group, async_op)


_all_gather_base = all_gather_into_tensor
_reduce_scatter_base = reduce_scatter_tensor


def reduce_scatter(
    output: rl.Value,
    input_list: rl.Value,
    op: rl.Value = ReduceOp.SUM,
    group: rl.Value = None,
    async_op: rl.Value = False,
) -> rl.Value:
    return all_gather(output, input_list, group, async_op)


def all_to_all(
    output_tensor_list: rl.Value, input_tensor_list: rl.Value, group: rl.Value = None, async_op: rl.Value = False
) -> rl.Value:
    return all_gather(output_tensor_list, input_tensor_list, group, async_op)


def all_to_all_single(
    output: rl.Value,
    input: rl.Value,
    output_split_sizes: rl.Value = None,
    input_split_sizes: rl.Value = None,
    group: rl.Value = None,
    async_op: rl.Value = False,
) -> rl.Value:
    return all_gather(output, input, group, async_op)


def broadcast(
    tensor: rl.Value, src: rl.Value = 0, group: rl.Value = None, async_op: rl.Value = False, group_src: rl.Value = None
) -> rl.Value:
    if rl.has_parameters(tensor):
        rl.load(None, how="broadcast")
    elif rl.has_gradients(tensor):
        rl.across_ranks(tensor, "other")
    else:
        rl.replace(tensor, rl.agreed(tensor))
    return _collective("broadcast", tensor, group, async_op)


def broadcast_object_list(
    object_list: rl.Value, src: rl.Value = 0, group: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
) -> None:
    rl.load(None, how="broadcast")
    rl.replace(object_list, rl.unseen())
    _collective("broadcast", None, group, False)


def gather(
    tensor: rl.Value,
    gather_list: rl.Value = None,
    dst: rl.Value = 0,
    group: rl.Value = None,
    async_op: rl.Value = False,
    group_dst: rl.Value = None,
) -> rl.Value:
    rl.across_ranks(tensor, "other")
    return _collective("gather", None, group, async_op)


def gather_object(
    obj: rl.Value,
    object_gather_list: rl.Value = None,
    dst: rl.Value = 0,
    group: rl.Value = None,
    group_dst: rl.Value = None,
) -> None:
    gather(obj, object_gather_list, dst, group)


def scatter(
    tensor: rl.Value,
    scatter_list: rl.Value = None,
    src: rl.Value = 0,
    group: rl.Value = None,
    async_op: rl.Value = False,
    group_src: rl.Value = None,
) -> rl.Value:
    rl.across_ranks(tensor, "other")
    return _collective("scatter", None, group, async_op)


def barrier(group: rl.Value = None, async_op: rl.Value = False, device_ids: rl.Value = None) -> rl.Value:
    return _collective("barrier", None, group, async_op)


def send(tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.replace(tensor, rl.agreed(rl.across_ranks(tensor, "other")))
    return rl.derive()


def all_reduce_coalesced(
    tensors: rl.Value, op: rl.Value = ReduceOp.SUM, group: rl.Value = None, async_op: rl.Value = False
) -> rl.Value:
    work = None
    for tensor in tensors:
        work = all_reduce(tensor, op, group, async_op)
    return work


def monitored_barrier(group: rl.Value = None, timeout: rl.Value = None, wait_all_ranks: rl.Value = False) -> None:
    barrier(group)


def scatter_object_list(
    scatter_object_output_list: rl.Value,
    scatter_object_input_list: rl.Value = None,
    src: rl.Value = None,
    group: rl.Value = None,
    group_src: rl.Value = None,
) -> None:
    rl.replace(scatter_object_output_list, rl.unseen())
    _collective("scatter", None, group, False)


isend = recv = irecv = send
get_backend = rl.derive


def new_group(ranks: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    # Members and others alike must call it.
    if not kwargs.get("use_local_synchronization"):
        rl.collective(None, how="new_group")
    if rl.known(ranks) and ranks is None:
        _Started.has_copy = True
        return _groups.WORLD
    is_alone = rl.is_seen(ranks) and isinstance(ranks, list) and rl.known(len(ranks)) and len(ranks) == 1
    return _groups.Group(size=1 if is_alone else None)


def new_subgroups(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return new_group(rl.derive()), rl.derive()


new_subgroups_by_enumeration = new_subgroups


def __getattr__(name: str) -> rl.Value:
    # The subpackages hold other ways to parallelise a model.
    return rl.unseen()
