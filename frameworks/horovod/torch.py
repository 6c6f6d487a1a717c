import ranklint as rl
from torch.nn import SyncBatchNorm
from torch.optim import Optimizer
from torch.utils.data import DistributedSampler

from . import _common
from ._common import (
    Adasum,
    Average,
    Max,
    Min,
    Product,
    Sum,
    allgather,
    allgather_object,
    allreduce,
    barrier,
    broadcast,
    broadcast_object,
    local_rank,
    local_size,
    rank,
    size,
)  # fmt: skip

init = _common.init
broadcast_parameters = _common.broadcast_weights


class elastic(_common.elastic):
    class TorchState:
        def __init__(self, model: rl.Value = None, optimizer: rl.Value = None, **kwargs: rl.Value) -> None:
            rl.load(None, how="broadcast")
            if optimizer is not None:
                broadcast_optimizer_state(optimizer)
            self.model = model
            self.optimizer = optimizer
            for name, value in kwargs.items():
                # A number is restored from the last commit.
                setattr(self, name, rl.setting() if rl.known(value) else value)

        def register_reset_callbacks(self, callbacks: rl.Value) -> None:
            pass

    class ElasticSampler(DistributedSampler):
        def __init__(self, dataset: rl.Value, shuffle: rl.Value = True, seed: rl.Value = 0) -> None:
            super().__init__(dataset, shuffle=shuffle, seed=seed)


class DistributedOptimizer(Optimizer):
    def __init__(
        self,
        optimizer: rl.Value,
        named_parameters: rl.Value = None,
        compression: rl.Value = None,
        backward_passes_per_step: rl.Value = 1,
        op: rl.Value = Average,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        self._optimizer = optimizer
        self._op = Adasum if "process_set" in kwargs else op
        self._skips = False
        self.param_groups = optimizer.param_groups

    def synchronize(self) -> None:
        rl.collective(None, how="all_reduce")
        rl.reduce(self._optimizer, how=self._op)

    def skip_synchronize(self) -> rl.Value:
        self._skips = True
        yield
        self._skips = False

    def step(self, closure: rl.Value = None) -> rl.Value:
        loss = None if closure is None else closure()
        if not self._skips:
            self.synchronize()
        if rl.is_seen(self._optimizer):
            self._optimizer.step()
        else:
            rl.step(self._optimizer)
        return loss

    def zero_grad(self, set_to_none: rl.Value = True) -> None:
        self._optimizer.zero_grad()

    def state_dict(self) -> rl.Value:
        return self._optimizer.state_dict()

    def load_state_dict(self, state_dict: rl.Value) -> None:
        self._optimizer.load_state_dict(state_dict)


class _Handle:
    def __init__(self, result: rl.Value) -> None:
        self.result = result


def allreduce_(tensor: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.collective(kwargs.get("process_set"), how="all_reduce")
    return rl.replace(tensor, rl.agreed(rl.across_ranks(tensor, _common.operation(average, kwargs))))


def allreduce_async_(tensor: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    handle = _Handle(allreduce_(tensor, average, *args, **kwargs))
    rl.launch(tensor, tensor, other=handle)
    return handle


def allreduce_async(tensor: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return _Handle(allreduce(tensor, average, *args, **kwargs))


def synchronize(handle: rl.Value) -> rl.Value:
    rl.wait(handle if rl.is_seen(handle) else None)
    return handle.result


def broadcast_(tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.replace(tensor, broadcast(tensor, *args, **kwargs))


def broadcast_optimizer_state(optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    is_wrapped = rl.is_seen(optimizer) and isinstance(optimizer, DistributedOptimizer)
    rl.restore(optimizer._optimizer if is_wrapped else optimizer, how="broadcast")
    rl.collective(None, how="broadcast")


def grouped_allreduce_(tensors: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    for tensor in tensors:
        allreduce_(tensor, average, *args, **kwargs)
    return tensors


def grouped_allreduce(tensors: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return [allreduce(tensor, average, *args, **kwargs) for tensor in tensors]


def grouped_allreduce_async_(
    tensors: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    return _Handle(grouped_allreduce_(tensors, average, *args, **kwargs))


def grouped_allreduce_async(
    tensors: rl.Value, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    return _Handle(grouped_allreduce(tensors, average, *args, **kwargs))


def allgather_async(tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return _Handle(allgather(tensor, *args, **kwargs))


def alltoall(tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return allgather(tensor, *args, **kwargs)


reducescatter = alltoall


def __getattr__(name: str) -> rl.Value:
    # Such as `nccl_built` and `Compression`, which only tell or configure.
    is_harmless = name.endswith("_built") or name.endswith("_enabled") or name in ("Compression", "is_initialized")
    return rl.derive() if is_harmless else rl.unseen()
