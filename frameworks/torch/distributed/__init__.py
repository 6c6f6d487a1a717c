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


class Work:
    def wait(self, *args, **kwargs):
        rl.wait(self)

    def get_future(self):
        self.wait()
        return rl.unseen()

    is_completed = get_future


def _collective(name, output, group, async_op):
    rl.collective(group, how=name)
    if not async_op:
        # A back end runs its collectives in order.
        rl.wait(None)
        return None
    work = Work()
    rl.launch(output, output, other=work)
    return work


def all_reduce(tensor, op=ReduceOp.SUM, group=None, async_op=False):
    rl.replace(tensor, rl.agreed(rl.across_ranks(tensor, op if group is None else "other")))
    return _collective("all_reduce", tensor, group, async_op)


def reduce(tensor, dst=0, op=ReduceOp.SUM, group=None, async_op=False):
    rl.replace(tensor, rl.agreed(rl.across_ranks(tensor, op if group is None else "other")))
    return _collective("reduce", tensor, group, async_op)


def all_gather(tensor_list, tensor, group=None, async_op=False):
    gathered = rl.agreed(rl.derive(rl.detach(rl.across_ranks(tensor, "other")), rl.world_size()))
    rl.replace(tensor_list, gathered)
    if rl.is_seen(tensor_list) and not tensor_list:
        tensor_list.append(gathered)
    return _collective("all_gather", gathered, group, async_op)


all_gather_into_tensor = all_gather_object = all_gather


def reduce_scatter(output, input, op=ReduceOp.SUM, group=None, async_op=False):
    return all_gather(output, input, group, async_op)


reduce_scatter_tensor = reduce_scatter


def all_to_all(output, input, *args, group=None, async_op=False, **kwargs):
    return all_gather(output, input, args if args else group, async_op)


all_to_all_single = all_to_all


def broadcast(tensor, src=0, group=None, async_op=False, **kwargs):
    if rl.has_parameters(tensor):
        rl.load(None, how="broadcast")
    elif rl.has_gradients(tensor):
        rl.across_ranks(tensor, "other")
    else:
        rl.replace(tensor, rl.agreed(tensor))
    return _collective("broadcast", tensor, group, async_op)


def broadcast_object_list(object_list, src=0, group=None, *args, **kwargs):
    rl.load(None, how="broadcast")
    rl.replace(object_list, rl.unseen())
    _collective("broadcast", None, group, False)


def gather(tensor, gather_list=None, dst=0, group=None, async_op=False, **kwargs):
    rl.across_ranks(tensor, "other")
    return _collective("gather", None, group, async_op)


gather_object = scatter = gather


def barrier(group=None, async_op=False, device_ids=None):
    return _collective("barrier", None, group, async_op)


def send(tensor, *args, **kwargs):
    rl.replace(tensor, rl.agreed(rl.across_ranks(tensor, "other")))
    return rl.derive()


isend = recv = irecv = all_reduce_coalesced = send
destroy_process_group = new_group = get_backend = rl.derive


def __getattr__(name):
    # The subpackages hold other ways to parallelise a model.
    return rl.unseen()
