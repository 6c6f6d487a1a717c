"""Lightning Fabric: it wraps, shards and sets epochs, and leaves the loop and its accumulation to the user."""

import _backward
import _ranks
import _unlisted
import ranklint as rl
from _classes import _is_a
from _seeds import seed_everything
from accelerate import _Prepared
from torch import amp
from torch.nn import Module
from torch.nn.utils import _clip
from torch.utils.data import DataLoader, DistributedSampler, _lacks_distributed_sampler, _shard_for_engine

from . import fabric as _self

utilities = rank_zero = seed = fabric = _self
rank_zero_only = _ranks.on_first_rank


_HARMLESS = " accelerator device logger loggers node_rank sharded_model strategy "


def _is_one(devices: rl.Value) -> rl.Value:
    """A number of devices, or their indices, as a list or in a text such as "0,"."""
    if not rl.known(devices):
        return rl.is_seen(devices) and isinstance(devices, list) and rl.known(len(devices)) and len(devices) == 1
    if isinstance(devices, str):
        return devices in ("0", "1", "0,", "1,", "2,", "3,", "4,", "5,", "6,", "7,")
    return devices in (0, 1)


class _Ranks:
    """What a `Fabric` and a `Trainer`'s strategy both offer."""

    def _start(self, strategy: rl.Value, devices: rl.Value, num_nodes: rl.Value) -> None:
        # With no word of several devices, a script is taken to be meant for one.
        is_single = _is_one(devices) and rl.known(num_nodes) and num_nodes == 1
        is_single = is_single and not rl.holds_text(strategy, "horovod")
        is_unsaid = rl.known(devices) and devices == "auto" and rl.known(strategy) and strategy == "auto"
        self._is_single = is_single
        self._is_distributed = not is_single and not is_unsaid
        if self._is_distributed:
            rl.world(None)
        rl.state("averages", not is_single and is_unsaid)
        if not rl.is_seen(devices) or (rl.known(devices) and isinstance(devices, int)):
            rl.state("ranks", devices * num_nodes)
        self.world_size = 1 if is_single else rl.world_size()
        self.global_rank = 0 if is_single else _ranks.GLOBAL
        self.local_rank = 0 if is_single else _ranks.LOCAL
        self.is_global_zero = self.global_rank == 0

    def _collective(self, name: rl.Value, group: rl.Value = None) -> None:
        if not self._is_single:
            rl.collective(group, how=name)

    def barrier(self, name: rl.Value = None) -> None:
        self._collective("barrier")

    def broadcast(self, obj: rl.Value, src: rl.Value = 0) -> rl.Value:
        self._collective("broadcast")
        return rl.agreed(obj)

    def all_gather(self, data: rl.Value, group: rl.Value = None, sync_grads: rl.Value = False) -> rl.Value:
        self._collective("all_gather", group)
        return rl.agreed(rl.derive(data, rl.world_size()))

    def all_reduce(self, data: rl.Value, group: rl.Value = None, reduce_op: rl.Value = "mean") -> rl.Value:
        self._collective("all_reduce", group)
        return rl.agreed(rl.across_ranks(data, reduce_op if group is None else "other"))

    print = staticmethod(rl.show)


class _CountingLoader:
    """It overwrites the sampler's epoch with the number of passes that have been made over this very object."""

    def __init__(self, loader: rl.Value) -> None:
        self._dataloader = loader
        self._num_iter_calls: rl.Value = 0

    def __iter__(self) -> rl.Value:
        self._dataloader.sampler.set_epoch(self._num_iter_calls)
        self._num_iter_calls = rl.derive(self._num_iter_calls, rl.counter())
        return iter(self._dataloader)

    def __len__(self) -> rl.Value:
        return len(self._dataloader)

    def __getattr__(self, name: str) -> rl.Value:
        return getattr(self._dataloader, name)


class Fabric(_Ranks):
    def __init__(
        self,
        *,
        strategy: rl.Value = "auto",
        devices: rl.Value = "auto",
        num_nodes: rl.Value = 1,
        precision: rl.Value = None,
        **kwargs: rl.Value,
    ) -> None:
        self._start(strategy, devices, num_nodes)
        rl.state("engine", "Lightning Fabric")
        rl.state("precision", precision)
        self._precision = precision
        self._has_unseen_model = False

    def launch(self, function: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return None if function is None else function(self, *args, **kwargs)

    def setup_module(self, module: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if self._is_distributed and rl.is_seen(module) and isinstance(module, Module):
            return _Prepared(module)
        self._has_unseen_model = self._is_distributed
        rl.wrap(module, other=self, how="engine")
        return module

    def setup(
        self, module: rl.Value, *optimizers: rl.Value, scheduler: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        module = self.setup_module(module)
        if scheduler is not None:
            return [module, *optimizers, scheduler]
        return [module, *optimizers] if optimizers else module

    def setup_optimizers(self, *optimizers: rl.Value) -> rl.Value:
        return optimizers[0] if len(optimizers) == 1 else optimizers

    def setup_dataloaders(
        self, *dataloaders: rl.Value, use_distributed_sampler: rl.Value = True, move_to_device: rl.Value = True
    ) -> rl.Value:
        shards = use_distributed_sampler and self._is_distributed
        loaders = [self._setup_dataloader(loader, shards) for loader in dataloaders]
        return loaders[0] if len(loaders) == 1 else loaders

    def _setup_dataloader(self, loader: rl.Value, shards: rl.Value) -> rl.Value:
        if rl.alternatives(loader) == 1 and _is_a(loader, DataLoader) and _is_a(loader.sampler, DistributedSampler):
            return _CountingLoader(loader)
        _shard_for_engine(loader, self, shards)
        if shards and _lacks_distributed_sampler(loader):
            loader._steps = rl.step_count(loader._steps / rl.world_size())
        return loader

    def backward(self, tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        _backward.note_constant(tensor)
        if self._has_unseen_model:
            rl.reduce(None, how="wrapper")
        if self._precision == "16-mixed":
            tensor = rl.mark(rl.own_copy(tensor), rl.loss_scale(self, other=self, how="scale"))
        rl.backward(None, rl.opaque_output(tensor) if args else tensor, how="accumulates")

    def clip_gradients(self, module: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.loss_scale(self, how="update")
        if "max_norm" in kwargs:
            return _clip(module.parameters(), kwargs["max_norm"], self)
        rl.state("clip", None)
        return rl.derive()

    def autocast(self) -> rl.Value:
        return amp.autocast(enabled=rl.holds_text(self._precision, "mixed"))

    def save(self, path: rl.Value, state: rl.Value, filter: rl.Value = None) -> None:
        self._collective("save, which ends in a barrier")
        for part in state.values() if rl.is_seen(state) and isinstance(state, dict) else [state]:
            rl.state("saves", part)

    def load(self, path: rl.Value, state: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self.barrier()
        stored = rl.stored()
        if rl.is_seen(state) and isinstance(state, dict):
            for key, part in list(state.items()):
                if rl.known(part):
                    state[key] = stored[key]
                else:
                    rl.load(part, stored)
        else:
            rl.load(None)
            if state is not None:
                rl.restore(None)
        return stored

    def load_raw(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.load(None)

    def __getattr__(self, name: str) -> rl.Value:
        return _unlisted.member(self, name, _HARMLESS)

    def rank_zero_first(self, local: rl.Value = False) -> rl.Value:
        self.barrier()
        return rl.derive()

    seed_everything = staticmethod(seed_everything)
    to_device = staticmethod(rl.first)
    log = log_dict = staticmethod(rl.show)
    init_module = init_tensor = staticmethod(rl.derive)

    def no_backward_sync(self, module: rl.Value, enabled: rl.Value = True) -> rl.Value:
        return module.no_sync() if rl.is_seen(module) and isinstance(module, _Prepared) and enabled else rl.derive()


class LightningLite(Fabric):
    """Its earlier form, whose files wait for no other rank."""

    def save(self, path: rl.Value, state: rl.Value, filter: rl.Value = None) -> None:
        # The content comes first here.
        for part in path.values() if rl.is_seen(path) and isinstance(path, dict) else [path]:
            rl.state("saves", part)

    def load(self, path: rl.Value, state: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.stored()


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
