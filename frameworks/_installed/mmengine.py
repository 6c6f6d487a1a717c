"""MMEngine's runner, for a model that the program builds itself. Its registries and all else count as unseen."""

import _ranks
import ranklint as rl
from accelerate.utils import _seed_ranks
from torch import no_grad
from torch.nn import Module
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer
from torch.utils.data import DataLoader, DistributedSampler, _shard_for_engine

from . import mmcv as _mmcv
from . import mmengine as _self

runner = model = hooks = optim = dist = dataset = utils = _self
_UNSEEN = rl.unseen()

master_only = _ranks.on_first_rank
init_dist = _mmcv.init_dist


def get_dist_info(group: rl.Value = None) -> rl.Value:
    return get_rank(group), get_world_size(group)


def sync_random_seed(group: rl.Value = None) -> rl.Value:
    rl.collective(group, how="broadcast")
    return rl.setting()


def set_random_seed(
    seed: rl.Value = None, deterministic: rl.Value = False, diff_rank_seed: rl.Value = False
) -> rl.Value:
    seed = rl.setting() if seed is None else seed
    return _seed_ranks(seed, diff_rank_seed)


def get_rank(group: rl.Value = None) -> rl.Value:
    return _ranks.GLOBAL if group is None else rl.unseen()


def get_local_rank() -> rl.Value:
    return _ranks.LOCAL


def get_world_size(group: rl.Value = None) -> rl.Value:
    return rl.world_size() if group is None else rl.unseen()


def is_main_process(group: rl.Value = None) -> rl.Value:
    return get_rank(group) == 0


def barrier(group: rl.Value = None) -> None:
    rl.collective(group, how="barrier")


all_reduce = all_reduce_dict = _ranks.exchange("all_reduce")
all_gather = all_gather_object = _ranks.exchange("all_gather")
broadcast = broadcast_object_list = _ranks.exchange("broadcast")
collect_results = _ranks.exchange("gather")


def _is_dict(value: rl.Value) -> rl.Value:
    return rl.is_seen(value) and isinstance(value, dict)


class DefaultSampler(DistributedSampler):
    def __init__(
        self, dataset: rl.Value, shuffle: rl.Value = True, seed: rl.Value = None, round_up: rl.Value = True
    ) -> None:
        super().__init__(dataset, shuffle=shuffle, seed=rl.setting() if seed is None else seed)


class MMDistributedDataParallel(DistributedDataParallel):
    def __init__(self, module: rl.Value, detect_anomalous_params: rl.Value = False, **kwargs: rl.Value) -> None:
        super().__init__(module, **kwargs)

    def train_step(self, data: rl.Value, optim_wrapper: rl.Value) -> rl.Value:
        loss, logged = self.module.parse_losses(self(**data, mode="loss"))
        optim_wrapper.update_params(loss)
        return logged

    def val_step(self, data: rl.Value) -> rl.Value:
        return self.module.val_step(data)

    def test_step(self, data: rl.Value) -> rl.Value:
        return self.module.test_step(data)


class Hook:
    pass


class _OptimWrapper:
    def __init__(self, optimizer: rl.Value) -> None:
        self.optimizer = optimizer
        self.step = optimizer.step
        self.zero_grad = optimizer.zero_grad

    def backward(self, loss: rl.Value, **kwargs: rl.Value) -> None:
        loss.backward()

    def update_params(self, loss: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        loss.backward()
        self.step()
        self.zero_grad()

    def __getitem__(self, name: rl.Value) -> rl.Value:
        return rl.unseen(self)

    scale_loss = staticmethod(rl.first)
    optim_context = staticmethod(rl.derive)


class BaseModel(Module):
    data_preprocessor = staticmethod(rl.first)

    def _run_forward(self, data: rl.Value, mode: rl.Value) -> rl.Value:
        return self(**data, mode=mode)

    def parse_losses(self, losses: rl.Value) -> rl.Value:
        if not _is_dict(losses):
            return rl.opaque_output(losses), losses
        return sum(value for name, value in losses.items() if rl.holds_text(name, "loss")), losses

    def train_step(self, data: rl.Value, optim_wrapper: rl.Value) -> rl.Value:
        loss, logged = self.parse_losses(self._run_forward(data, mode="loss"))
        optim_wrapper.update_params(loss)
        return logged

    def val_step(self, data: rl.Value) -> rl.Value:
        return self._run_forward(data, mode="predict")


class Runner:
    epoch = iter = rl.counter()
    rank = _ranks.GLOBAL

    def __init__(
        self,
        model: rl.Value,
        work_dir: rl.Value = None,
        train_dataloader: rl.Value = None,
        val_dataloader: rl.Value = None,
        *args: rl.Value,
        optim_wrapper: rl.Value = None,
        custom_hooks: rl.Value = None,
        launcher: rl.Value = "none",
        **kwargs: rl.Value,
    ) -> None:
        self.model = model
        self.world_size = rl.world_size()
        self.distributed = not (rl.known(launcher) and launcher == "none")
        self._given = [train_dataloader, val_dataloader, optim_wrapper, custom_hooks]
        self.hooks: rl.Value = []
        for hook in custom_hooks if rl.is_seen(custom_hooks) and custom_hooks else []:
            self.register_hook(hook)
        if self.distributed:
            rl.world(None)

    @classmethod
    def from_cfg(cls, cfg: rl.Value) -> rl.Value:
        return rl.unseen(cfg)

    def register_hook(self, hook: rl.Value, priority: rl.Value = None) -> None:
        kind = hook.get("type") if _is_dict(hook) else None
        if kind is not None and rl.is_seen(kind) and callable(kind):
            hook = kind(**{name: value for name, value in hook.items() if name != "type"})
        self.hooks.append(hook if rl.is_closed(hook) else rl.unseen(hook))

    def call_hook(self, fn_name: rl.Value, **kwargs: rl.Value) -> None:
        for hook in self.hooks:
            if not rl.is_seen(hook):
                rl.unseen(self)
            elif hasattr(hook, fn_name):
                getattr(hook, fn_name)(self, **kwargs)

    def _loader(self, given: rl.Value) -> rl.Value:
        """A hook of the runner's own sets the sampler's epoch."""
        if rl.is_closed(given):
            return _shard_for_engine(given, self, False)
        size = given.get("batch_size") if _is_dict(given) else rl.setting()
        return _shard_for_engine(DataLoader(rl.unseen(given), size), self)

    def train(self) -> rl.Value:
        if not rl.is_seen(self.model) or not isinstance(self.model, BaseModel):
            return rl.unseen(self.model, self._given)
        if self.distributed:
            rl.wrap(self.model, other=self, how="ddp")
        self.train_dataloader = self._loader(self._given[0])
        self.optim_wrapper = _OptimWrapper(Optimizer(self.model.parameters(), {}))
        for name in ("before_run", "before_train", "before_train_epoch"):
            self.call_hook(name)
        self.model.train()
        for batch in self.train_dataloader:
            self.call_hook("before_train_iter", batch_idx=rl.counter(), data_batch=batch)
            if self.distributed:
                rl.reduce(self.model, how="wrapper")
            outputs = self.model.train_step(batch, self.optim_wrapper)
            self.call_hook("after_train_iter", batch_idx=rl.counter(), data_batch=batch, outputs=outputs)
        self.call_hook("after_train_epoch")
        if self._given[1] is not None:
            self.val()
        self.call_hook("after_train")
        return self.model

    def val(self) -> rl.Value:
        self.call_hook("before_val_epoch")
        self.model.eval()
        with no_grad():
            for batch in self._loader(self._given[1]):
                self.model.val_step(batch)
        metrics = rl.agreed(rl.unseen())
        self.call_hook("after_val_epoch", metrics=metrics)
        return metrics


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
