"""ColossalAI's launchers, its `Booster` and the plugins for data parallelism. All else counts as unseen."""

import _backward
import _ranks
import ranklint as rl
from _classes import _is_a
from _seeds import seed_everything
from torch import cuda, distributed
from torch.nn import SyncBatchNorm
from torch.nn.parallel import DataParallel, DistributedDataParallel, _Averaging
from torch.optim import Adam
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import DataLoader, DistributedSampler

from . import colossalai as _self

accelerator = booster = cluster = dist_coordinator = lr_scheduler = nn = optimizer = plugin = utils = _self
cpu_adam = fused_adam = hybrid_adam = _self
_UNSEEN = rl.unseen()

set_seed = seed_everything
get_current_device = rl.derive


def get_accelerator() -> rl.Value:
    return cuda


def launch(*args: rl.Value, seed: rl.Value = None, **kwargs: rl.Value) -> None:
    """Every rank gets the same seed. Older versions take a configuration first, so positions say little."""
    distributed.init_process_group(rank=kwargs.get("rank", -1), world_size=kwargs.get("world_size", -1))
    seed_everything(seed)


launch_from_torch = launch_from_slurm = launch_from_openmpi = launch


class DistCoordinator:
    def __init__(self) -> None:
        self.rank = _ranks.GLOBAL
        self.local_rank = _ranks.LOCAL
        self.world_size = rl.world_size()

    def is_master(self, process_group: rl.Value = None) -> rl.Value:
        return distributed.get_rank(process_group) == 0

    def is_node_master(self) -> rl.Value:
        return self.local_rank == 0

    def is_last_process(self, process_group: rl.Value = None) -> rl.Value:
        return distributed.get_rank(process_group) == distributed.get_world_size(process_group) - 1

    def block_all(self, process_group: rl.Value = None) -> None:
        distributed.barrier(process_group)

    def priority_execution(self, executor_rank: rl.Value = 0, process_group: rl.Value = None) -> rl.Value:
        self.block_all(process_group)
        return rl.derive()

    def on_master_only(self, process_group: rl.Value = None) -> rl.Value:
        return _ranks.on_first_rank if process_group is None else rl.unseen()

    def destroy(self, process_group: rl.Value = None) -> None:
        distributed.destroy_process_group(process_group)

    print_on_master = print_on_node_master = staticmethod(rl.show)


class HybridAdam(Adam):
    def __init__(self, model_params: rl.Value, lr: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(model_params, lr)


CPUAdam = HybridAdam
FusedAdam = Adam


class CosineAnnealingWarmupLR(LRScheduler):
    _shape = "cosine"

    def __init__(self, optimizer: rl.Value, total_steps: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._start(optimizer, total_steps, args, kwargs)


CosineAnnealingLR = CosineAnnealingWarmupLR


class LinearWarmupLR(CosineAnnealingWarmupLR):
    _shape = "linear"


class _Plugin:
    _reducer = "unknown"  # or what decides whether a pass averages: DDP's "wrapper", or the "backward" call
    _gathers_weights = _gathers_moments = False  # for a checkpoint
    _may_clear = True  # in the step

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.rank = _ranks.GLOBAL
        self.world_size = rl.world_size()

    def _sampler(self, kind: rl.Value, dataset: rl.Value, shuffle: rl.Value) -> rl.Value:
        return kind(dataset, num_replicas=self.world_size, rank=self.rank, shuffle=shuffle)

    def prepare_dataloader(
        self,
        dataset: rl.Value,
        batch_size: rl.Value,
        shuffle: rl.Value = False,
        *args: rl.Value,
        distributed_sampler_cls: rl.Value = None,
        **kwargs: rl.Value,
    ) -> rl.Value:
        """Nothing sets its sampler's epoch."""
        kind = DistributedSampler if distributed_sampler_cls is None else distributed_sampler_cls
        return DataLoader(dataset, batch_size, sampler=self._sampler(kind, dataset, shuffle))

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class TorchDDPPlugin(_Plugin):
    _reducer = "wrapper"
    _may_clear = False


class TorchFSDPPlugin(_Plugin):
    _reducer = "backward"
    _may_clear = False
    _gathers_weights = _gathers_moments = True


class LowLevelZeroPlugin(_Plugin):
    _reducer = "backward"
    _may_clear = False
    _gathers_moments = True


class GeminiPlugin(_Plugin):
    _reducer = "backward"
    _gathers_weights = _gathers_moments = True


class HybridParallelPlugin(_Plugin):
    """Its options decide which ranks share a batch, and who reduces and clears."""

    def _sampler(self, kind: rl.Value, dataset: rl.Value, shuffle: rl.Value) -> rl.Value:
        group = self.dp_group
        size, rank = distributed.get_world_size(group), distributed.get_rank(group)
        return kind(dataset, num_replicas=size, rank=rank, shuffle=shuffle)


MoeHybridParallelPlugin = HybridParallelPlugin


class _Boosted(DataParallel, _Averaging):
    """One wrapper stands for those of all the plugins that a setting may pick."""

    def __init__(self, module: rl.Value, reducer: rl.Value) -> None:
        self._reducer = reducer
        self._network = self.module = module
        if reducer == "wrapper":
            self.module = DistributedDataParallel(SyncBatchNorm.convert_sync_batchnorm(module))
        else:
            rl.cast(module, how="unknown")
        rl.wrap(self.module, other=self, how="local" if reducer == "wrapper" else "engine")

    def no_sync(self) -> rl.Value:
        return self.module.no_sync() if self._reducer == "wrapper" else _Averaging.no_sync(self)

    def unwrap(self, unwrap_peft: rl.Value = True) -> rl.Value:
        return self._network


class Booster:
    def __init__(self, device: rl.Value = None, mixed_precision: rl.Value = None, plugin: rl.Value = None) -> None:
        self.plugin = plugin
        is_stock = _is_a(plugin, _Plugin) and not rl.mentions(plugin, "def configure(")
        self._plugin = plugin if is_stock else _Plugin
        rl.state("engine", "ColossalAI")
        rl.state("precision", mixed_precision if self._plugin._reducer == "wrapper" else rl.derive())

    def boost(
        self,
        model: rl.Value,
        optimizer: rl.Value = None,
        criterion: rl.Value = None,
        dataloader: rl.Value = None,
        lr_scheduler: rl.Value = None,
    ) -> rl.Value:
        """The loader and the schedule come back as they are."""
        rl.world(None)
        boosted = _Boosted(model, self._plugin._reducer)
        if optimizer is not None:
            optimizer._boosted = lambda: boosted
            optimizer.backward = lambda loss, *args, **kwargs: self.backward(loss, optimizer)
        return boosted, optimizer, criterion, dataloader, lr_scheduler

    def backward(self, loss: rl.Value, optimizer: rl.Value) -> None:
        _backward.note_constant(loss)
        reducer = self._plugin._reducer
        if not rl.is_seen(optimizer._boosted) or reducer == "unknown":
            rl.reduce(None, how="other")
        elif reducer == "backward":
            boosted = optimizer._boosted()
            boosted._before_forward(boosted._network)
        rl.backward(None, rl.as_loss(loss), how="" if self._plugin._may_clear else "accumulates")

    def no_sync(self, model: rl.Value = None, optimizer: rl.Value = None) -> rl.Value:
        if self._plugin._reducer == "backward" and optimizer is not None and rl.is_seen(optimizer._boosted):
            model = optimizer._boosted()
        return model.no_sync() if _is_a(model, _Boosted) else rl.derive()

    def save_model(self, model: rl.Value, checkpoint: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        if self._plugin._gathers_weights:
            rl.collective(None, how="`save_model`, which gathers the shards")
        rl.state("saves", model)

    def save_optimizer(self, optimizer: rl.Value, checkpoint: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        if self._plugin._gathers_moments:
            rl.collective(None, how="`save_optimizer`, which gathers the shards")
        rl.store(optimizer)
        rl.state("saves", optimizer)

    def save_lr_scheduler(self, lr_scheduler: rl.Value, checkpoint: rl.Value) -> None:
        rl.store(lr_scheduler)
        rl.state("saves", lr_scheduler)

    def load_model(self, model: rl.Value, checkpoint: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        model.load_state_dict(rl.stored())

    def load_optimizer(self, optimizer: rl.Value, checkpoint: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        optimizer.load_state_dict(rl.stored())

    def load_lr_scheduler(self, lr_scheduler: rl.Value, checkpoint: rl.Value) -> None:
        lr_scheduler.load_state_dict(rl.stored())

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
