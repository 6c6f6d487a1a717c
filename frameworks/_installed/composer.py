"""Composer's `Trainer` and its helpers for ranks. Its algorithms, schedules and loggers count as unseen."""

import contextlib

import _ranks
import _seeds
import ranklint as rl
from _classes import _is_a
from torch import distributed, no_grad
from torch import optim as _optim
from torch.nn import Module
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, _lacks_distributed_sampler, _shard_for_engine

from . import composer as _self

core = models = trainer = utils = dist = reproducibility = base = optim = _self
_UNSEEN = rl.unseen()

DecoupledAdamW = _optim.AdamW
DecoupledSGDW = _optim.SGD
seed_all = _seeds.seed_everything
get_world_size = rl.world_size
barrier = distributed.barrier
broadcast = distributed.broadcast
broadcast_object_list = distributed.broadcast_object_list
all_gather = _ranks.exchange("all_gather")
all_gather_object = _ranks.exchange("all_gather_object")


def get_global_rank(group: rl.Value = None) -> rl.Value:
    return distributed.get_rank(group)


def get_local_rank() -> rl.Value:
    return _ranks.LOCAL


def get_node_rank() -> rl.Value:
    """It is 0 for the first rank, and so may stand for that in a test."""
    return _ranks.GLOBAL


def initialize_dist(device: rl.Value = None, timeout: rl.Value = 300.0) -> None:
    rl.world(None)


def all_reduce(tensor: rl.Value, reduce_operation: rl.Value = "SUM", group: rl.Value = None) -> None:
    is_sum = rl.known(reduce_operation) and reduce_operation in ("SUM", "sum")
    distributed.all_reduce(tensor, distributed.ReduceOp.SUM if is_sum else distributed.ReduceOp.MAX, group)


def get_sampler(dataset: rl.Value, *, shuffle: rl.Value = False, **kwargs: rl.Value) -> rl.Value:
    return DistributedSampler(dataset, shuffle=shuffle, **kwargs)


@contextlib.contextmanager
def run_local_rank_zero_first() -> rl.Value:
    barrier()
    yield


class ComposerModel(Module):
    pass


class Callback:
    pass


class DataSpec:
    def __init__(self, dataloader: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.dataloader = dataloader


class _State:
    def __init__(self, model: rl.Value, optimizer: rl.Value) -> None:
        self.model = model
        self.optimizers = [optimizer]
        self.batch = self.outputs = self.loss = self._others = rl.setting()

    @property
    def schedulers(self) -> rl.Value:
        return rl.unseen()

    @schedulers.setter
    def schedulers(self, schedules: rl.Value) -> None:
        _take_over(schedules)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(self._others, name)


def _loader_of(given: rl.Value) -> rl.Value:
    return given.dataloader if _is_a(given, DataSpec) else given


def _take_over(schedules: rl.Value) -> None:
    """They count in units of time, and are told where they are."""
    for schedule in schedules if _is_a(schedules, list) else [schedules]:
        if schedule is not None:
            rl.advance(schedule, how="set")


def _precision_of(name: rl.Value) -> rl.Value:
    """In Lightning's words. The default depends on the device."""
    words = {"amp_bf16": "bf16-mixed", "amp_fp16": "16-mixed", "fp32": "32-true"}
    return words[name] if rl.known(name) and name in words else rl.derive()


class Trainer:
    def __init__(
        self,
        *,
        model: rl.Value,
        train_dataloader: rl.Value = None,
        optimizers: rl.Value = None,
        callbacks: rl.Value = None,
        seed: rl.Value = None,
        **kwargs: rl.Value,
    ) -> None:
        self._model = model
        self._loader = train_dataloader
        self._given = kwargs
        self._callbacks = callbacks if _is_a(callbacks, list) else [callbacks]
        # It adds no sampler, but raises on several ranks where one is lacking.
        self._is_single = _lacks_distributed_sampler(_loader_of(train_dataloader))
        if not self._is_single:
            rl.world(None)
        _seeds.seed_everything((rl.setting() if seed is None else seed) + _ranks.GLOBAL)
        if optimizers is None:
            optimizers = _optim.SGD(model.parameters(), 0.1)
        self._optimizer = optimizers[0] if _is_a(optimizers, list) else optimizers
        self.state = _State(model if self._is_single else DistributedDataParallel(model), self._optimizer)
        if "load_path" in kwargs or "autoresume" in kwargs:
            rl.restore(None)
        self._tell("init")

    def _tell(self, *events: rl.Value) -> None:
        for event in events:
            for callback in self._callbacks:
                if rl.is_closed(callback) and hasattr(callback, event):
                    getattr(callback, event)(self.state, rl.derive())

    def _train_batch(self) -> None:
        state = self.state
        self._tell("batch_start", "before_train_batch")
        rl.clear(self._optimizer)
        self._tell("before_forward")
        state.outputs = state.model(state.batch)
        self._tell("after_forward", "before_loss")
        # A library's model, such as its wrapper of Transformers', has the loss in its output.
        is_own = rl.mentions(self._model, "def loss(")
        state.loss = self._model.loss(state.outputs, state.batch) if is_own else state.outputs
        self._tell("after_loss", "before_backward")
        loss = state.loss
        if _is_a(loss, dict):
            loss = loss["total"] if "total" in loss else sum(loss.values())
        if not self._is_single:
            rl.collective(None, how="backward")
        rl.backward(None, rl.as_loss(loss))
        self._tell("after_backward", "after_train_batch")
        rl.step(self._optimizer)
        self._tell("batch_end", "batch_checkpoint")

    def fit(self, *, train_dataloader: rl.Value = None, **kwargs: rl.Value) -> None:
        given = {**self._given, **kwargs}
        loader = _loader_of(self._loader if train_dataloader is None else train_dataloader)
        if not _is_a(loader, DataLoader):
            loader = DataLoader(rl.unseen(loader), rl.unseen())
        _shard_for_engine(loader, self, not self._is_single)
        _take_over(given.get("schedulers"))
        if not rl.holds_text(given.get("max_duration", given.get("duration")), "ep"):
            # A rank that runs out of batches begins its next epoch.
            rl.join(None)
        rl.state("engine", "Composer")
        rl.state("precision", _precision_of(given.get("precision")))
        rl.state("keeps state", given.get("save_folder") is not None)
        rl.state("validates", given.get("eval_dataloader") is not None)
        self._tell("fit_start")
        self._model.train()
        self._tell("epoch_start")
        for batch in loader:
            self.state.batch = batch
            self._train_batch()
        self._tell("epoch_end", "epoch_checkpoint", "fit_end")

    def eval(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.state("validates", True)
        rl.collective(None, how="evaluation, which reduces its metrics")
        self._model.eval()
        with no_grad():
            self._tell("eval_start", "eval_end")
        rl.set_mode(self._model, when=rl.setting(), how="restored")

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
