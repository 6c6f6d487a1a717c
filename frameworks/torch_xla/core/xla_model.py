import ranklint as rl

from .. import runtime

REDUCE_SUM = "sum"
REDUCE_MAX = REDUCE_MIN = REDUCE_MUL = REDUCE_AND = REDUCE_OR = "other"
xrt_world_size = runtime.world_size
get_ordinal = get_local_ordinal = runtime.global_ordinal
master_print = rl.show
send_cpu_data_to_device = rl.first


def is_master_ordinal(local=True):
    return get_ordinal() == 0


def reduce_gradients(optimizer, groups=None, pin_layout=True):
    rl.collective(groups, how="all_reduce")
    rl.reduce(optimizer, how="mean" if groups is None else "other")


def optimizer_step(optimizer, barrier=False, optimizer_args=None, groups=None, pin_layout=True):
    reduce_gradients(optimizer, groups)
    return optimizer.step(**(optimizer_args or {}))


def _fetch_gradients(optimizer):
    if not rl.is_seen(optimizer):
        return rl.unseen(optimizer)
    return [parameter.grad for group in optimizer.param_groups for parameter in group["params"]]


def all_reduce(reduce_type, inputs, scale=None, groups=None, pin_layout=True):
    rl.collective(groups, how="all_reduce")

    def reduced(tensor):
        total = rl.agreed(rl.across_ranks(tensor, reduce_type if groups is None else "other"))
        return total if scale is None else total * scale

    if rl.is_seen(inputs) and isinstance(inputs, list):
        for tensor in inputs:
            rl.replace(tensor, reduced(tensor))
        return inputs
    return reduced(inputs) if rl.has_gradients(inputs) else rl.agreed(rl.derive(inputs, rl.world_size()))


def all_gather(value, dim=0, groups=None, *args, **kwargs):
    rl.collective(groups, how="all_gather")
    return rl.agreed(rl.derive(rl.across_ranks(value, "other"), rl.world_size()))


def mesh_reduce(tag, data, reduce_fn):
    rendezvous(tag)
    return rl.agreed(rl.derive(data, rl.world_size()))


def rendezvous(tag, payload=b"", replicas=None):
    rl.collective(replicas, how="rendezvous")
    return rl.derive()


def broadcast_master_param(model, *args, **kwargs):
    rl.collective(None, how="broadcast")
    rl.load(None, how="broadcast")


collective_broadcast = broadcast_master_param


def add_step_closure(closure, args=(), run_async=False):
    closure(*args)
