import ranklint as rl

from .. import runtime

_SAVES_ALONE_SINCE = 200
REDUCE_SUM = "sum"
REDUCE_MAX = REDUCE_MIN = REDUCE_MUL = REDUCE_AND = REDUCE_OR = "other"
xrt_world_size = runtime.world_size
get_ordinal = get_local_ordinal = runtime.global_ordinal
master_print = rl.show
send_cpu_data_to_device = rl.first


def is_master_ordinal(local: rl.Value = True) -> rl.Value:
    return get_ordinal() == 0


def reduce_gradients(optimizer: rl.Value, groups: rl.Value = None, pin_layout: rl.Value = True) -> None:
    rl.collective(groups, how="all_reduce")
    rl.reduce(optimizer, how="mean" if groups is None else "other")


def optimizer_step(
    optimizer: rl.Value,
    barrier: rl.Value = False,
    optimizer_args: rl.Value = None,
    groups: rl.Value = None,
    pin_layout: rl.Value = True,
) -> rl.Value:
    reduce_gradients(optimizer, groups)
    return optimizer.step(**(optimizer_args or {}))


def _fetch_gradients(optimizer: rl.Value) -> rl.Value:
    if not rl.is_seen(optimizer):
        return rl.unseen(optimizer)
    return [parameter.grad for group in optimizer.param_groups for parameter in group["params"]]


def all_reduce(
    reduce_type: rl.Value,
    inputs: rl.Value,
    scale: rl.Value = None,
    groups: rl.Value = None,
    pin_layout: rl.Value = True,
) -> rl.Value:
    rl.collective(groups, how="all_reduce")

    def reduced(tensor: rl.Value) -> rl.Value:
        total = rl.agreed(rl.across_ranks(tensor, reduce_type if groups is None else "other"))
        return total if scale is None else total * scale

    if rl.is_seen(inputs) and isinstance(inputs, list):
        for tensor in inputs:
            rl.replace(tensor, reduced(tensor))
        return inputs
    return reduced(inputs) if rl.has_gradients(inputs) else rl.agreed(rl.derive(inputs, rl.world_size()))


def all_gather(
    value: rl.Value, dim: rl.Value = 0, groups: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    rl.collective(groups, how="all_gather")
    return rl.agreed(rl.derive(rl.across_ranks(value, "other"), rl.world_size()))


def mesh_reduce(tag: rl.Value, data: rl.Value, reduce_fn: rl.Value) -> rl.Value:
    rendezvous(tag)
    return rl.agreed(rl.derive(data, rl.world_size()))


def rendezvous(tag: rl.Value, payload: rl.Value = b"", replicas: rl.Value = None) -> rl.Value:
    rl.collective(replicas, how="rendezvous")
    return rl.derive()


def save(data: rl.Value, file_or_path: rl.Value, master_only: rl.Value = True, global_master: rl.Value = False) -> None:
    if not master_only:
        rl.save(None, data, amount=file_or_path)
    version = rl.version("torch_xla")
    if version is not None and version < _SAVES_ALONE_SINCE:
        rl.collective(None, how="`xm.save`, which ends in a rendezvous before version 2")


def broadcast_master_param(model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.collective(None, how="broadcast")
    rl.load(None, how="broadcast")


def collective_broadcast(tensors: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    broadcast_master_param(tensors)


def add_step_closure(closure: rl.Value, args: rl.Value = (), run_async: rl.Value = False) -> None:
    closure(*args)
