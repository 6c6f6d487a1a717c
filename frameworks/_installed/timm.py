"""The helpers of `timm` for training scripts. Networks without batch norm and all else count as unseen."""

import ranklint as rl
import torch
from _seeds import seed_everything
from accelerate.utils import extract_model_from_parallel
from torch.amp import GradScaler
from torch.nn import _Loss
from torch.nn.utils import clip_grad_norm_, clip_grad_value_
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import DataLoader, DistributedSampler, IterableDataset
from torchvision.models import _Network

from . import timm as _self

data = distributed_sampler = loader = loss = cross_entropy = mixup = models = optim = optim_factory = utils = (
    clip_grad
) = _self
scheduler = scheduler_factory = cosine_lr = multistep_lr = plateau_lr = poly_lr = step_lr = tanh_lr = _self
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


class _Schedule(LRScheduler):
    """It is told its position. It heeds `step` if it counts epochs and else `step_update`, and ignores the other."""

    def __init__(self, optimizer: rl.Value, *args: rl.Value, t_in_epochs: rl.Value = True, **kwargs: rl.Value) -> None:
        self.t_in_epochs = t_in_epochs if len(args) < 3 else rl.setting()
        self._start(optimizer, None, args, kwargs)

    def _heeds(self, in_epochs: bool) -> rl.Value:
        is_plain = rl.alternatives(self.t_in_epochs) == 1 and rl.known(self.t_in_epochs)
        return not is_plain or rl.mentions(self, "_values(") or bool(self.t_in_epochs) == in_epochs

    def _move(self) -> None:
        rl.advance(self, how="set")
        self._set_rates()

    def step(self, epoch: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        # A call with no epoch stands in a branch for PyTorch's schedules, among which only this model counts it.
        if self._heeds(True) or epoch is None:
            self._move()

    def step_update(self, num_updates: rl.Value, metric: rl.Value = None) -> None:
        if self._heeds(False):
            self._move()

    def update_groups(self, values: rl.Value) -> None:
        self._move()


class CosineLRScheduler(_Schedule):
    _shape = "cosine"


class PolyLRScheduler(_Schedule):
    _shape = "polynomial"


class StepLRScheduler(_Schedule):
    _shape = "stepwise"


MultiStepLRScheduler = StepLRScheduler


class TanhLRScheduler(_Schedule):
    pass


class PlateauLRScheduler(_Schedule):
    _shape = "plateau"

    def step(self, epoch: rl.Value = None, metric: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        if metric is not None:
            rl.steer(None, metric, amount=metric)
        self._move()


def create_scheduler_v2(optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """The second result is the number of epochs, with those of the cool-down."""
    in_epochs = kwargs.get("step_on_epochs", len(args) < 3 or rl.setting())
    return _Schedule(optimizer, t_in_epochs=in_epochs), rl.setting()


def create_scheduler(args: rl.Value, optimizer: rl.Value, updates_per_epoch: rl.Value = 0) -> rl.Value:
    return create_scheduler_v2(optimizer, step_on_epochs=rl.setting())


def scheduler_kwargs(cfg: rl.Value, decreasing_metric: rl.Value = None) -> rl.Value:
    return {"step_on_epochs": rl.setting()}


class SoftTargetCrossEntropy(_Loss):
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__()


LabelSmoothingCrossEntropy = SoftTargetCrossEntropy


class Mixup:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.mixup_enabled = True

    def __call__(self, x: rl.Value, target: rl.Value) -> rl.Value:
        return x, rl.derive(target)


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
