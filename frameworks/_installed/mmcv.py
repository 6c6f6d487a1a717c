"""MMCV 1's runners, hooks, wrappers and helpers for ranks. Its registries and all else count as unseen."""

import _ranks
import ranklint as rl
from _classes import _is_a
from accelerate.utils import _seed_ranks
from torch.nn.module import UnseenNetwork
from torch.nn.parallel import DataParallel, DistributedDataParallel
from torch.optim import Optimizer
from torch.utils.data import DataLoader

from . import mmcv as _self

runner = parallel = hooks = dist_utils = fp16_utils = checkpoint = _self
_UNSEEN = rl.unseen()
_OPTIONS = rl.setting()

master_only = _ranks.on_first_rank
track_iter_progress = rl.first


def init_dist(launcher: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.world(None, how="group")


def set_random_seed(seed: rl.Value, deterministic: rl.Value = False, use_rank_shift: rl.Value = False) -> None:
    _seed_ranks(seed, use_rank_shift)


def get_dist_info() -> rl.Value:
    return _ranks.GLOBAL, rl.world_size()


def allreduce_params(params: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.collective(None, how="all_reduce")
    rl.unseen(params)


def allreduce_grads(params: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.collective(None, how="all_reduce")
    rl.reduce(None, params, how="mean")


def auto_fp16(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.first


force_fp32 = auto_fp16


def load_checkpoint(model: rl.Value, filename: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    stored = rl.stored()
    rl.load(model, stored)
    return stored


def _train_step(model: rl.Value, data: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    if rl.is_closed(model):
        return model.train_step(data, *args, **kwargs)
    # Some models step the optimizer that they are given.
    rl.unseen(args, kwargs)
    return {"loss": rl.forward(model, None, data)}


class MMDataParallel(DataParallel):
    def train_step(self, *inputs: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return _train_step(self.module, *inputs, **kwargs)


class MMDistributedDataParallel(DistributedDataParallel):
    def train_step(self, *inputs: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self._before_forward(self.module)
        return _train_step(self.module, *inputs, **kwargs)


class _AnyModel(UnseenNetwork):
    def train_step(self, data: rl.Value, optimizer: rl.Value) -> rl.Value:
        return {"loss": self(data)}


class Hook:
    def _ignore(self, runner: rl.Value) -> None:
        pass

    before_run = after_run = before_epoch = after_epoch = before_iter = after_iter = _ignore

    def before_train_epoch(self, runner: rl.Value) -> None:
        self.before_epoch(runner)

    def after_train_epoch(self, runner: rl.Value) -> None:
        self.after_epoch(runner)

    def before_train_iter(self, runner: rl.Value) -> None:
        self.before_iter(runner)

    def after_train_iter(self, runner: rl.Value) -> None:
        self.after_iter(runner)

    def every_n_iters(self, runner: rl.Value, n: rl.Value) -> rl.Value:
        return rl.counter() % n == 0

    every_n_epochs = every_n_inner_iters = every_n_iters

    def _run_hooks(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        """How a runner would call it, where the file only defines it. This kind of runner forgives the most."""
        rl.make_up_training()
        made_up = IterBasedRunner(MMDistributedDataParallel(_AnyModel()), optimizer=rl.unseen())
        if not rl.mentions(self, ".backward("):
            made_up.register_hook(OptimizerHook())
        made_up.register_hook(self)
        made_up.run([DataLoader(rl.unseen(), rl.unseen())], None)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class OptimizerHook(Hook):
    def __init__(self, grad_clip: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.grad_clip = grad_clip

    def after_train_iter(self, runner: rl.Value) -> None:
        rl.clear(runner.optimizer)
        runner.outputs["loss"].backward()
        if rl.is_seen(runner.optimizer):
            runner.optimizer.step()
        else:
            rl.step(runner.optimizer)


class DistSamplerSeedHook(Hook):
    def before_epoch(self, runner: rl.Value) -> None:
        loader = runner.data_loader
        if hasattr(loader.sampler, "set_epoch"):
            loader.sampler.set_epoch(rl.counter())
        elif hasattr(loader.batch_sampler.sampler, "set_epoch"):
            loader.batch_sampler.sampler.set_epoch(rl.counter())


class EvalHook(Hook):
    def __init__(self, dataloader: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.dataloader = dataloader

    def _should_evaluate(self, runner: rl.Value) -> rl.Value:
        return self.every_n_epochs(runner, _OPTIONS.interval)

    def after_train_epoch(self, runner: rl.Value) -> None:
        if self._should_evaluate(runner):
            self._do_evaluate(runner)

    def _do_evaluate(self, runner: rl.Value) -> None:
        rl.unseen(runner.model)

    def __getattr__(self, name: str) -> rl.Value:
        is_option = name in ("broadcast_bn_buffer", "by_epoch", "gpu_collect", "interval", "save_best", "tmpdir")
        return rl.member(_OPTIONS if is_option else _UNSEEN, name)


DistEvalHook = EvalHook


class BaseRunner:
    epoch = iter = inner_iter = rl.counter()
    rank = _ranks.GLOBAL

    def __init__(
        self,
        model: rl.Value,
        batch_processor: rl.Value = None,
        optimizer: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        self.model = model
        self.batch_processor = batch_processor
        self.optimizer = optimizer
        self.world_size = rl.world_size()
        self._hooks: rl.Value = ()

    def register_hook(self, hook: rl.Value, priority: rl.Value = "NORMAL") -> None:
        self._hooks = (*self._hooks, hook)

    def register_hook_from_cfg(self, hook_cfg: rl.Value) -> None:
        self.register_hook(rl.unseen(hook_cfg))

    def register_training_hooks(
        self, lr_config: rl.Value, optimizer_config: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        rl.advance(None, how="other")
        if rl.is_seen(optimizer_config) and isinstance(optimizer_config, Hook):
            self.register_hook(optimizer_config)
        elif optimizer_config is not None:
            self.register_hook(OptimizerHook())
        if len(args) > 4 or kwargs.get("custom_hooks_config") is not None:
            self.register_hook(rl.unseen())

    def call_hook(self, fn_name: rl.Value) -> None:
        for hook in self._hooks:
            if rl.is_closed(hook):
                getattr(hook, fn_name)(self)
            else:
                rl.unseen(self, hook)

    def resume(self, checkpoint: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.load(None)
        rl.restore(None)

    def load_checkpoint(self, filename: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return load_checkpoint(self.model, filename)

    def run_iter(self, data_batch: rl.Value, train_mode: rl.Value, **kwargs: rl.Value) -> None:
        if self.batch_processor is None:
            self.outputs = self.model.train_step(data_batch, self.optimizer)
        else:
            self.outputs = self.batch_processor(self.model, data_batch, train_mode=train_mode)

    def _step(self, batch: rl.Value) -> None:
        self.data_batch = batch
        self.call_hook("before_train_iter")
        self.run_iter(batch, train_mode=True)
        self.call_hook("after_train_iter")

    def _epoch_of(self, data_loader: rl.Value) -> None:
        self.train(data_loader)

    def run(self, data_loaders: rl.Value, workflow: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.call_hook("before_run")
        for _ in range(rl.setting()):
            self._epoch_of(data_loaders[0])
        self.call_hook("after_run")

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class EpochBasedRunner(BaseRunner):
    """Only a `DistSamplerSeedHook` sets the sampler's epoch."""

    def train(self, data_loader: rl.Value, **kwargs: rl.Value) -> None:
        self.model.train()
        self.data_loader = data_loader
        self.call_hook("before_train_epoch")
        for batch in data_loader:
            self._step(batch)
        self.call_hook("after_train_epoch")


class IterBasedRunner(BaseRunner):
    """It sets the sampler's epoch itself, and train mode before each step."""

    def _epoch_of(self, data_loader: rl.Value) -> None:
        self.data_loader = data_loader
        rl.wrap(data_loader, other=self, how="engine")
        for batch in data_loader:
            if rl.mentions(self, "def train("):
                self.train(iter([batch]))
            else:
                self.model.train()
                self._step(batch)
        # A config decides whether a hook runs after an epoch or after a step.
        self.call_hook("after_train_epoch")


Runner = EpochBasedRunner


def build_runner(cfg: rl.Value, default_args: rl.Value = None) -> rl.Value:
    kind = cfg.get("type") if rl.alternatives(cfg) == 1 and _is_a(cfg, dict) else rl.setting()
    if not _is_a(default_args, dict) or (rl.known(kind) and kind not in ("EpochBasedRunner", "IterBasedRunner")):
        return rl.unseen(cfg, default_args)
    # Where a config decides, it is taken to be the kind that forgives the most.
    is_by_epochs = rl.known(kind) and kind == "EpochBasedRunner"
    return (EpochBasedRunner if is_by_epochs else IterBasedRunner)(**default_args)


def build_optimizer(model: rl.Value, cfg: rl.Value) -> rl.Value:
    return Optimizer(model.parameters(), {})


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
