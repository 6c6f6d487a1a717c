"""Accelerate synchronises, shards and reshuffles what it has prepared, and divides the loss for accumulation."""

import _backward
import _ranks
import _unlisted
import ranklint as rl
from _classes import _is_a
from torch import amp
from torch.nn import Module
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils import _clip
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import DataLoader, _own_order

import accelerate as _self

from . import utils
from .utils import DataLoaderConfiguration, DeepSpeedPlugin, DistributedType, FullyShardedDataParallelPlugin

accelerator = big_modeling = data_loader = launchers = state = _self
_HARMLESS = (
    " clear data_parallel_rank data_parallel_shard_rank deepspeed_plugin device distributed_type"
    " end_training even_batches fp8_backend free_memory get_tracker gradient_state init_trackers"
    " is_fsdp2 is_last_process logging_dir mixed_precision native_amp optimizer_step_was_skipped"
    " parallelism_config profile project_configuration project_dir"
    " register_save_state_pre_hook save_iteration set_trigger split_batches"
    " step torch_device_mesh trackers use_distributed verify_device_map "
)
_ANY = rl.derive()


class _Prepared(DistributedDataParallel):
    """Stands for the wrapper of any back end."""

    def __init__(self, module: rl.Value) -> None:
        rl.world(None)
        rl.wrap(module, other=self, how="ddp")
        self.module = module

    def __getattr__(self, name: str) -> rl.Value:
        # Some back ends pass other methods on to the model, and reduce its gradients all the same.
        member = getattr(self.module, name)
        may_run = callable(member) if rl.is_seen(member) else rl.may_be_model(member) or not rl.is_closed(self.module)
        if may_run and name not in ("device", "dtype", "config", "training"):
            rl.reduce(self.module, how="wrapper")
        return member

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self.forward(*args, **kwargs)


def _is_bare_model(thing: rl.Value) -> rl.Value:
    return _is_a(thing, Module) and not isinstance(thing, _Prepared)


def _is_surely_a_model(thing: rl.Value) -> rl.Value:
    if not rl.is_seen(thing):
        return rl.follows(thing, "network")
    return rl.mentions(thing, "def forward(") or _is_bare_model(thing)


class _Accumulating:
    def __init__(self, accelerator: rl.Value) -> None:
        self._accelerator = accelerator

    def __enter__(self) -> None:
        passes = self._accelerator.gradient_accumulation_steps
        self._accelerator.sync_gradients = (rl.known(passes) and passes == 1) or rl.counter() % passes == 0

    def __exit__(self, *exception: rl.Value) -> None:
        pass


class _Use:
    """Marks a place in the program."""


class _LaunchedDeepSpeed:
    """The plugin of a launch with DeepSpeed. A program that works on its configuration is meant for such a launch."""

    def __init__(self) -> None:
        self._use: rl.Value = None
        self._settings = rl.setting()

    @property
    def deepspeed_config(self) -> rl.Value:
        self._use = _Use()
        return self._settings

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_ANY, name)


def _save_under_deepspeed(use: rl.Value) -> None:
    if use is not None:
        rl.collective(None, other=use, how="`save_state`, which saves every rank's shards")


class _State:
    def __init__(self) -> None:
        self._deepspeed = _LaunchedDeepSpeed()
        self._has_deepspeed = rl.setting()
        self.num_processes = rl.world_size()

    @property
    def deepspeed_plugin(self) -> rl.Value:
        return self._deepspeed if self._has_deepspeed else None

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_ANY, name)


class _Scaler:
    """The prepared optimizers unscale what it has scaled."""

    def __init__(self, accelerator: rl.Value) -> None:
        self._accelerator = accelerator

    def scale(self, outputs: rl.Value) -> rl.Value:
        engine = self._accelerator
        return rl.mark(rl.own_copy(rl.as_loss(outputs)), rl.loss_scale(engine, other=engine, how="scale"))

    def unscale_(self, optimizer: rl.Value) -> None:
        self._accelerator.unscale_gradients()

    def step(self, optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return optimizer.step(*args, **kwargs)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_ANY, name)


class PartialState:
    _world = ""

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.world(None, how=self._world)
        self.num_processes = rl.world_size()
        self.process_index = _ranks.GLOBAL
        self.local_process_index = _ranks.LOCAL
        self.is_main_process = self.process_index == 0
        self.is_local_main_process = self.local_process_index == 0

    def wait_for_everyone(self) -> None:
        rl.collective(None, how="barrier")

    def on_main_process(self, function: rl.Value = None) -> rl.Value:
        return _ranks.on_first_rank(function)

    on_local_main_process = on_main_process

    def main_process_first(self) -> rl.Value:
        self.wait_for_everyone()
        return rl.derive()

    local_main_process_first = main_process_first

    def split_between_processes(self, inputs: rl.Value, apply_padding: rl.Value = False) -> rl.Value:
        return rl.mark(rl.derive(inputs), rl.shard(None, inputs, how="slice"))

    print = staticmethod(rl.show)


class AcceleratorState(PartialState):
    _world = "optional"

    def __getattr__(self, name: str) -> rl.Value:
        return _unlisted.member(self, name, "")


class Accelerator(PartialState):
    _world = "optional"

    def __init__(
        self,
        device_placement: rl.Value = True,
        split_batches: rl.Value = False,
        mixed_precision: rl.Value = None,
        gradient_accumulation_steps: rl.Value = 1,
        cpu: rl.Value = False,
        dataloader_config: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        super().__init__()
        self._may_split_batches = split_batches or dataloader_config is not None
        self._splits_batches = split_batches if dataloader_config is None else rl.derive()
        if _is_a(dataloader_config, DataLoaderConfiguration):
            self._splits_batches = dataloader_config._given.get("split_batches", False)
        self.state = _State()
        self._precision = mixed_precision
        has_scaler = rl.setting() if mixed_precision is None else mixed_precision == "fp16"
        self._scaler = _Scaler(self) if has_scaler else None
        rl.state("engine", "Accelerate")
        is_unsaid = mixed_precision is None and not rl.has_unseen(mixed_precision)
        rl.state("precision", "as the launcher's configuration says" if is_unsaid else mixed_precision)
        self._has_unseen_model = False
        self._unseen_models: rl.Value = []
        self._kept: rl.Value = ()  # for its checkpoints, each behind a function
        self._has_load_hook = False
        self.sync_gradients: rl.Value = True
        self._drives_schedules = kwargs.get("step_scheduler_with_optimizer", True)
        self._back_end: rl.Value = None
        self._flattens = self._gathers_to_save = False
        if _is_a(kwargs.get("fsdp_plugin"), FullyShardedDataParallelPlugin):
            given = kwargs["fsdp_plugin"]._given
            version = given.get("fsdp_version")
            self._flattens = rl.known(version) and version == 1 and "sharding_strategy" not in given
            self._back_end = self.distributed_type = DistributedType.FSDP
        elif _is_a(kwargs.get("deepspeed_plugin"), DeepSpeedPlugin):
            self._back_end = self.distributed_type = DistributedType.DEEPSPEED
            stage = kwargs["deepspeed_plugin"]._given.get("zero_stage")
            self._gathers_to_save = rl.known(stage) and stage == 3
        project: rl.Value = kwargs.get("project_config")
        names = _is_a(project, utils.ProjectConfiguration) and project._given.get("automatic_checkpoint_naming")
        self._names_checkpoints = rl.known(names) and names
        # A plugin's own settings win.
        has_plugin = "gradient_accumulation_plugin" in kwargs or "deepspeed_plugin" in kwargs
        is_overruled = rl.known(gradient_accumulation_steps) and gradient_accumulation_steps == 1 and has_plugin
        self.gradient_accumulation_steps = (
            rl.setting("gradient_accumulation_steps") if is_overruled else gradient_accumulation_steps
        )

    @property
    def scaler(self) -> rl.Value:
        return self._scaler

    @scaler.setter
    def scaler(self, own: rl.Value) -> None:
        """It works the program's own scaler in the same way."""
        self._scaler = None if own is None else _Scaler(self)

    def register_for_checkpointing(self, *objects: rl.Value) -> None:
        self._kept = (*self._kept, lambda: objects)

    def register_load_state_pre_hook(self, hook: rl.Value) -> rl.Value:
        self._has_load_hook = True
        return rl.derive()

    def _prepared(self, thing: rl.Value) -> rl.Value:
        self.register_for_checkpointing(thing)
        # One wrapper for all the models that a setting may pick, since many wrappers would be merged into nothing.
        if rl.alternatives(thing) > 2 and rl.each(thing, _is_bare_model) is True:
            return self._wrapped(thing)
        return rl.each(thing, self._prepared_one)

    def _wrapped(self, model: rl.Value) -> rl.Value:
        if self._back_end is not None:
            rl.cast(model, how="unknown")
        if self._flattens:
            rl.partition(model, when=False, how="flat")
        return _Prepared(model)

    def _prepared_one(self, thing: rl.Value) -> rl.Value:
        if not rl.is_seen(thing):
            is_other = rl.follows(thing, "optimizer") or rl.follows(thing, "schedule") or rl.follows(thing, "loader")
            if rl.is_tracked(thing) and not is_other:
                self._unseen_models = [*self._unseen_models, lambda: thing]
                return self._wrapped(thing)
            self._has_unseen_model = self._has_unseen_model or not is_other
            if rl.follows(thing, "optimizer"):
                thing._skips = lambda: not self.sync_gradients
        elif isinstance(thing, Module):
            return thing if isinstance(thing, _Prepared) else self._wrapped(thing)
        elif isinstance(thing, DataLoader):
            rl.shard(thing, (thing.dataset, rl.orders_in(thing.dataset), _own_order(thing)), other=thing)
            thing._engine = lambda: self
            if rl.is_seen(thing.batch_sampler):
                # The one that deals out the batches keeps the user's under this name.
                thing.batch_sampler.batch_sampler = thing.batch_sampler
            thing._steps = rl.step_count(
                None if self._may_split_batches or rl.is_uneven(thing._steps) else thing._steps / rl.world_size()
            )
            if self._may_split_batches:
                if self._splits_batches:
                    rl.state("global batch", thing.batch_sampler.batch_size, of=thing)
                else:
                    rl.state("batch", thing.batch_sampler.batch_size, of=thing)
                thing.batch_sampler.batch_size = None
        elif isinstance(thing, Optimizer):
            # It binds the optimizer to the parameters that sharding makes.
            rl.partition(thing, when=False, how="engine")
            thing._skips = lambda: not self.sync_gradients
            thing._is_driven = self._back_end == DistributedType.DEEPSPEED
            return thing
        elif isinstance(thing, LRScheduler):
            if self._drives_schedules:
                thing._skips = lambda: not self.sync_gradients
                thing._advances = rl.unseen() if self._may_split_batches else rl.world_size()
            return thing
        elif thing is None:
            return thing
        else:
            self._has_unseen_model = True
        rl.wrap(thing, other=self, how="engine")
        return thing

    def prepare(self, *args: rl.Value, device_placement: rl.Value = None) -> rl.Value:
        # With DeepSpeed it refuses a second model.
        models = [thing for thing in args if rl.each(thing, _is_surely_a_model) is True]
        if len(models) > 1:
            self.state._deepspeed._use = None
        return self._prepared(args[0]) if len(args) == 1 else [self._prepared(thing) for thing in args]

    def prepare_model(self, model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # One that is only evaluated gets no wrapper.
        return model if kwargs.get("evaluation_mode") is True else self._prepared(model)

    def prepare_optimizer(self, optimizer: rl.Value, device_placement: rl.Value = None) -> rl.Value:
        return self._prepared(optimizer)

    def prepare_data_loader(self, data_loader: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self._prepared(data_loader)

    def skip_first_batches(self, dataloader: rl.Value, num_batches: rl.Value = 0) -> rl.Value:
        return dataloader

    def prepare_scheduler(self, scheduler: rl.Value) -> rl.Value:
        self.register_for_checkpointing(scheduler)
        return self._prepared(scheduler) if rl.is_seen(scheduler) else scheduler

    def accumulate(self, *models: rl.Value) -> rl.Value:
        rl.state("passes", self.gradient_accumulation_steps)
        return _Accumulating(self)

    def join_uneven_inputs(self, joinables: rl.Value, even_batches: rl.Value = None) -> rl.Value:
        return rl.join(None)

    def unwrap_model(self, model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return utils.extract_model_from_parallel(model)

    def backward(self, loss: rl.Value, **kwargs: rl.Value) -> None:
        _backward.note_constant(loss)
        rl.collective(None, how="backward")
        # What never runs by itself is a set of layers in some other model.
        if self._has_unseen_model or any(not rl.has_run(model()) for model in self._unseen_models):
            rl.reduce(None, how="wrapper")
        loss = _Scaler(self).scale(loss) if self._precision == "fp16" else rl.as_loss(loss)
        passes = self.gradient_accumulation_steps
        if not (rl.known(passes) and passes == 1):
            loss = rl.per_accumulation(loss, passes)
        rl.backward(None, loss, how="accumulates")

    def unscale_gradients(self, optimizer: rl.Value = None) -> None:
        rl.loss_scale(self, how="update")

    def clip_grad_norm_(self, parameters: rl.Value, max_norm: rl.Value, norm_type: rl.Value = 2) -> rl.Value:
        # DeepSpeed clips in its own step, as its settings say.
        if self._back_end == DistributedType.DEEPSPEED:
            return rl.derive()
        self.unscale_gradients()
        return _clip(parameters, max_norm, self)

    def clip_grad_value_(self, parameters: rl.Value, clip_value: rl.Value) -> None:
        self.unscale_gradients()
        _clip(parameters, clip_value, self, "by value")

    def autocast(self, autocast_handler: rl.Value = None) -> rl.Value:
        is_mixed = rl.known(self._precision) and self._precision in ("fp16", "bf16")
        return amp.autocast(
            dtype="bfloat16" if self._precision == "bf16" else None, enabled=is_mixed and autocast_handler is None
        )

    def gather(self, tensor: rl.Value) -> rl.Value:
        return utils.gather(tensor)

    def gather_for_metrics(self, input_data: rl.Value, use_gather_object: rl.Value = False) -> rl.Value:
        return utils.gather(input_data)

    def pad_across_processes(self, tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return utils.gather(tensor)

    def reduce(self, tensor: rl.Value, reduction: rl.Value = "sum", scale: rl.Value = 1.0) -> rl.Value:
        return utils.reduce(tensor, reduction, scale)

    def check_trigger(self) -> rl.Value:
        return utils.gather(rl.counter())

    log = staticmethod(rl.show)
    # `save` guards itself.
    save = staticmethod(rl.derive)

    def no_sync(self, model: rl.Value) -> rl.Value:
        return model.no_sync() if _is_a(model, _Prepared) else rl.derive()

    def _runs_on(self, back_end: rl.Value) -> rl.Value:
        return rl.launched_with(back_end) if self._back_end is None else self._back_end == back_end

    def get_state_dict(self, model: rl.Value, unwrap: rl.Value = True) -> rl.Value:
        if self._gathers_to_save or self._runs_on(DistributedType.FSDP) or rl.launched_with("ZERO_3"):
            rl.collective(None, how="call, which gathers the shards")
        return rl.derive()

    def save_model(self, model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.state("saves", model)
        self.get_state_dict(model)

    def save_state(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if self._names_checkpoints:
            rl.collective(None, how="`save_state`, which holds a barrier when it names the checkpoint")
        elif self._runs_on(DistributedType.FSDP) or self._runs_on(DistributedType.DEEPSPEED):
            rl.collective(None, how="`save_state`, which saves every rank's shards")
            rl.save(None, amount=args[0] if args else kwargs.get("output_dir"), how="sharded")
        else:
            rl.each(self.state._deepspeed._use, _save_under_deepspeed)
        rl.store(None)
        return rl.derive()

    def load_state(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.load(None, rl.stored(), how="engine")
        # DeepSpeed keeps a schedule of its own, and a hook may load anything.
        keeps_more = self._has_load_hook or self._back_end == DistributedType.DEEPSPEED or rl.has_escaped(self)
        rl.restore(None, how="" if keeps_more else "engine")
        for objects in self._kept:
            for thing in objects():
                rl.restore(thing, how="engine")

    def __getattr__(self, name: str) -> rl.Value:
        return _unlisted.member(self, name, _HARMLESS)


def notebook_launcher(function: rl.Value, args: rl.Value = (), *others: rl.Value, **options: rl.Value) -> None:
    rl.identify(None, how="one machine")
    function(*args)


def load_checkpoint_and_dispatch(
    model: rl.Value, checkpoint: rl.Value, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    load_checkpoint_in_model(model, checkpoint)
    return model


load_checkpoint_in_model = utils.load_checkpoint_in_model
skip_first_batches = rl.first


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
