import ranklint as rl

_RANK = rl.new_rank()


class ReduceOp:
    SUM = "sum"
    AVG = "mean"
    MAX = MIN = PRODUCT = BAND = BOR = "other"


reduce_op = ReduceOp


class group:
    WORLD = None


def init_process_group(backend=None, init_method=None, timeout=None, world_size=-1, *args, **kwargs):
    if not (rl.known(world_size) and world_size == 1):
        rl.declare_world(world_size)
        rl.world(None)


def is_available():
    return True


is_initialized = is_available


def get_world_size(group=None):
    return rl.world_size() if group is None else rl.derive(rl.world_size())


def get_rank(group=None):
    return _RANK


def all_reduce(tensor, op=ReduceOp.SUM, group=None, async_op=False):
    rl.replace(tensor, rl.across_ranks(tensor, op if group is None else "other"))
    return rl.derive()


def reduce(tensor, dst=0, op=ReduceOp.SUM, group=None, async_op=False):
    return all_reduce(tensor, op, group)


def all_gather(tensor_list, tensor, *args, **kwargs):
    gathered = rl.derive(rl.detach(rl.across_ranks(tensor, "other")), rl.world_size())
    if rl.is_seen(tensor_list):
        tensor_list.append(gathered)
    else:
        rl.replace(tensor_list, gathered)
    return rl.derive()


all_gather_into_tensor = reduce_scatter = reduce_scatter_tensor = all_to_all = all_to_all_single = all_gather


def send(tensor, *args, **kwargs):
    rl.across_ranks(tensor, "other")
    return rl.derive()


isend = recv = irecv = gather = all_reduce_coalesced = send
barrier = broadcast = destroy_process_group = new_group = get_backend = rl.derive
all_gather_object = broadcast_object_list = rl.derive


def __getattr__(name):
    # The subpackages hold other ways to parallelise a model.
    return rl.unseen()
