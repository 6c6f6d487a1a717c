"""The helpers of `timm` for training scripts. Networks without batch norm and all else count as unseen."""

import ranklint as rl
import torch
from _seeds import seed_everything
from accelerate.utils import extract_model_from_parallel
from torch.amp import GradScaler
from torch.nn.utils import clip_grad_norm_, clip_grad_value_
from torch.optim import Optimizer
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset
from torchvision.models import _Network

from . import timm as _self

data = distributed_sampler = loader = models = optim = optim_factory = utils = clip_grad = _self
_UNSEEN = rl.unseen()


_WITH_BATCH_NORM = "resnet|resnext|densenet|efficientnet|mobilenet|regnet"
_WITH_OTHER_NORMS = "_gn|_bit|_evo|_ln|_frn|nf_|resnetv2|vit"


def create_model(model_name: rl.Value, pretrained: rl.Value = False, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    has_batch_norm = rl.holds_text(model_name, _WITH_BATCH_NORM) and not rl.holds_text(model_name, _WITH_OTHER_NORMS)
    if not has_batch_norm or not rl.known(model_name) or "norm_layer" in list(kwargs):
        return _UNSEEN.create_model(model_name, pretrained, *args, **kwargs)
    network = _Network()
    rl.normalize(network)
    if pretrained or kwargs.get("checkpoint_path"):
        rl.load(network)
    return network


def is_primary(args: rl.Value, local: rl.Value = False) -> rl.Value:
    return (args.local_rank if local else args.rank) == 0


def random_seed(seed: rl.Value = 42, rank: rl.Value = 0) -> None:
    seed_everything(seed + rank)


def load_checkpoint(model: rl.Value, checkpoint_path: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return model.load_state_dict(torch.load(checkpoint_path))


def resume_checkpoint(
    model: rl.Value,
    checkpoint_path: rl.Value,
    optimizer: rl.Value = None,
    loss_scaler: rl.Value = None,
    *args: rl.Value,
    **kwargs: rl.Value,
) -> rl.Value:
    stored = torch.load(checkpoint_path)
    model.load_state_dict(stored["state_dict"])
    if optimizer is not None:
        optimizer.load_state_dict(stored["optimizer"])
    if loss_scaler is not None:
        loss_scaler.load_state_dict(stored["amp_scaler"])
    return stored["epoch"]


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


class RepeatAugSampler(DistributedSampler):
    def __init__(
        self,
        dataset: rl.Value,
        num_replicas: rl.Value = None,
        rank: rl.Value = None,
        shuffle: rl.Value = True,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        super().__init__(dataset, num_replicas, rank, shuffle)


MultiEpochsDataLoader = DataLoader
unwrap_model = extract_model_from_parallel


def get_state_dict(model: rl.Value, unwrap_fn: rl.Value = unwrap_model) -> rl.Value:
    return unwrap_fn(model).state_dict()


def dispatch_clip_grad(
    parameters: rl.Value, value: rl.Value, mode: rl.Value = "norm", norm_type: rl.Value = 2.0
) -> None:
    if mode == "value":
        clip_grad_value_(parameters, value)
    elif mode != "agc":  # which is relative to the weights
        clip_grad_norm_(parameters, value)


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

    def state_dict(self) -> rl.Value:
        return self._scaler.state_dict()

    def load_state_dict(self, state_dict: rl.Value) -> None:
        self._scaler.load_state_dict(state_dict)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
