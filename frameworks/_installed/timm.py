"""The helpers of `timm` for training scripts. Its networks and all else count as unseen."""

import ranklint as rl
from torch.amp import GradScaler
from torch.nn.utils import clip_grad_norm_
from torch.optim import Optimizer
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset

from . import timm as _self

data = optim = optim_factory = utils = _self
_UNSEEN = rl.unseen()


def create_loader(
    dataset: rl.Value,
    input_size: rl.Value = None,
    batch_size: rl.Value = None,
    is_training: rl.Value = False,
    *args: rl.Value,
    distributed: rl.Value = False,
    **kwargs: rl.Value,
) -> rl.Value:
    if args or (rl.is_seen(dataset) and isinstance(dataset, IterableDataset)):
        return rl.unseen(dataset)
    if distributed:
        return DataLoader(dataset, batch_size, sampler=DistributedSampler(dataset, shuffle=is_training))
    return DataLoader(dataset, batch_size, shuffle=is_training)


def resolve_data_config(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.setting()


def create_optimizer_v2(model_or_params: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return Optimizer(model_or_params if rl.has_parameters(model_or_params) else model_or_params.parameters(), {})


def create_optimizer(args: rl.Value, model: rl.Value, *others: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return create_optimizer_v2(model)


def distribute_bn(model: rl.Value, world_size: rl.Value, reduce: rl.Value = False) -> None:
    rl.collective(None, how="all_reduce" if reduce else "broadcast")


def reduce_tensor(tensor: rl.Value, n: rl.Value) -> rl.Value:
    rl.collective(None, how="all_reduce")
    return rl.agreed(rl.across_ranks(rl.own_copy(tensor), "sum")) / n


class NativeScaler:
    """One call runs the backward pass and the step, with a loss scale."""

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._scaler = GradScaler()

    def __call__(
        self,
        loss: rl.Value,
        optimizer: rl.Value,
        clip_grad: rl.Value = None,
        clip_mode: rl.Value = "norm",
        parameters: rl.Value = None,
        create_graph: rl.Value = False,
        need_update: rl.Value = True,
    ) -> None:
        self._scaler.scale(loss).backward()
        if not need_update:
            return
        if clip_grad is not None:
            self._scaler.unscale_(optimizer)
            clip_grad_norm_(parameters, clip_grad)
        self._scaler.step(optimizer)
        self._scaler.update()


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
