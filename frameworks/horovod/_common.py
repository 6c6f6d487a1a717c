"""What Horovod's bindings share. Its reductions average unless they are told otherwise."""

import _ranks
import ranklint as rl

Average = "mean"
Sum = "sum"
Adasum = Min = Max = Product = "other"
_LOCAL_SIZE = rl.new_world_size(within="machine")


def init(*args: rl.Value, **kwargs: rl.Value) -> None:
    rl.world(None, how="horovod")


def size() -> rl.Value:
    return rl.world_size()


def local_size() -> rl.Value:
    return rl.derive(_LOCAL_SIZE)


def rank() -> rl.Value:
    return _ranks.GLOBAL


def local_rank() -> rl.Value:
    return _ranks.LOCAL


def operation(average: rl.Value, kwargs: rl.Value) -> rl.Value:
    if "process_set" in kwargs or "prescale_factor" in kwargs or "postscale_factor" in kwargs:
        return Adasum
    return kwargs.get("op") or (Average if average is None or average else Sum)


def allreduce(tensor: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.collective(kwargs.get("process_set"), how="all_reduce")
    how = operation(average, kwargs)
    if rl.follows(tensor, "gradient") and not rl.has_gradients(tensor):
        rl.reduce(None, how="other")
    if rl.is_live(tensor) and not rl.has_parameters(tensor):
        # It is differentiable, so each rank gets the gradients of all.
        return rl.agreed(tensor if how == Average else rl.derive(tensor, rl.world_size()))
    return rl.agreed(rl.across_ranks(rl.own_copy(tensor), how))


def allgather(tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.collective(kwargs.get("process_set"), how="all_gather")
    return rl.agreed(rl.derive(rl.across_ranks(tensor, "other"), rl.world_size()))


def allgather_object(obj: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return allgather(obj, **kwargs)


def broadcast(tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.collective(kwargs.get("process_set"), how="broadcast")
    if rl.has_parameters(tensor):
        rl.load(None, how="broadcast")
    return rl.agreed(tensor)


def broadcast_object(obj: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    broadcast(obj, **kwargs)
    return rl.unseen()


def broadcast_weights(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.collective(kwargs.get("process_set"), how="broadcast")
    rl.load(None, how="broadcast")
    return rl.derive()


def barrier(process_set: rl.Value = None) -> None:
    rl.collective(process_set, how="barrier")


class elastic:
    """Its state is broadcast whenever the set of workers changes."""

    run = staticmethod(rl.first)

    @staticmethod
    def ObjectState(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.load(None, how="broadcast")
        return rl.unseen(args, kwargs)

    TensorFlowState = TensorFlowKerasState = KerasState = ObjectState
