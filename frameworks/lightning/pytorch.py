"""PyTorch Lightning. `Trainer.fit` calls the user's hooks in the order of one epoch."""

import _backward
import _ranks
import _unlisted
import ranklint as rl
from _classes import _is_a
from _seeds import seed_everything
from torch import amp, no_grad
from torch.nn import Module
from torch.utils.data import DataLoader, _lacks_distributed_sampler, _shard_for_engine

from . import fabric as lite
from . import pytorch as _self
from .fabric import _Ranks

utilities = rank_zero = distributed = seed = core = module = lightning = trainer = callbacks = _self
callback = cli = datamodule = early_stopping = model_checkpoint = _self
rank_zero_only = _ranks.on_first_rank

_KEEPS_MODES_SINCE = 202
_SETS_AN_EPOCH = "set_epoch|.epoch =|def on_train_epoch_start("
_SAVES_WITH_A_BARRIER_SINCE = 201
_HARMLESS = (
    " accelerator callback_metrics checkpoint_callback checkpoint_callbacks ckpt_path current_epoch default_root_dir"
    " device_ids evaluating fast_dev_run global_step init_module is_last_batch log_dir"
    " log_every_n_steps logged_metrics logger loggers max_steps min_epochs min_steps node_rank num_devices"
    " num_training_batches num_val_batches precision predicting progress_bar_metrics sanity_checking should_stop state"
    " testing training validating "
)


def _call(owner: rl.Value, hook: rl.Value, *args: rl.Value) -> rl.Value:
    return getattr(owner, hook)(*args) if rl.is_seen(owner) and hasattr(owner, hook) else None


def _first(value: rl.Value) -> rl.Value:
    return value[0] if rl.is_seen(value) and isinstance(value, list) and value else value


def _is_dict(value: rl.Value) -> rl.Value:
    return rl.is_seen(value) and isinstance(value, dict)


def _keeps_its_epoch(loader: rl.Value) -> rl.Value:
    """The `Trainer` sets the epoch of a sampler, and of a batch sampler's sampler, but not of a batch sampler."""
    batches = loader.batch_sampler
    is_own = rl.is_closed(batches) and hasattr(batches, "set_epoch") and not hasattr(batches, "sampler")
    return rl.known(is_own) and is_own and type(loader) is DataLoader and not rl.mentions(batches, "sampler =")


class Callback:
    def _run_hooks(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        """How a `Trainer` would call it between the steps, where the file only defines it."""
        if not hasattr(self, "on_train_batch_end"):
            return
        rl.make_up_training()
        trainer = Trainer()
        trainer.lightning_module = trainer.model = module = _AnyModule()
        module.trainer = trainer
        module.train()
        stepper = rl.derive()
        for batch in DataLoader(rl.unseen(), rl.unseen()):
            loss = rl.forward(module, None, batch)
            rl.backward(None, loss)
            rl.step(stepper)
            _call(self, "on_train_batch_end", trainer, module, loss, batch, rl.counter())


class EarlyStopping:
    _how = "stop"

    def __init__(self, monitor: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.monitor = monitor

    def on_train_epoch_end(self, trainer: rl.Value, pl_module: rl.Value) -> None:
        if rl.known(self.monitor) and self.monitor in trainer._metrics:
            metric = trainer._metrics[self.monitor]
            rl.steer(None, metric, amount=metric, how=self._how)


class ModelCheckpoint(EarlyStopping):
    _how = "best"

    def __init__(
        self,
        dirpath: rl.Value = None,
        filename: rl.Value = None,
        monitor: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        self.monitor = monitor
        rl.state("weights only", kwargs.get("save_weights_only"))


class GradientAccumulationScheduler:
    def __init__(self, scheduling: rl.Value) -> None:
        pass


class _Hyperparameters:
    def save_hyperparameters(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        if not args:
            rl.keep_arguments(self.hparams)

    @property
    def hparams(self) -> rl.Value:
        return rl.member(_HYPERPARAMETERS, self)


_HYPERPARAMETERS = rl.setting()


class LightningDataModule(_Hyperparameters):
    def __init__(self) -> None:
        pass


class LightningModule(Module, _Hyperparameters):
    automatic_optimization = True
    trainer: rl.Value = rl.unseen()
    device = dtype = rl.derive()
    current_epoch = global_step = rl.counter()
    global_rank = _ranks.GLOBAL
    local_rank = _ranks.LOCAL

    @classmethod
    def load_from_checkpoint(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.unseen(args, kwargs)

    def log(self, name: rl.Value, value: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        if not rl.is_seen(self.trainer):
            return
        if kwargs.get("sync_dist") and not kwargs.get("rank_zero_only"):
            self.trainer._collective("`log` with `sync_dist`", kwargs.get("sync_dist_group"))
            value = rl.agreed(value)
        else:
            rl.show(value)
            # A loss function from the settings is unseen, but hardly reduces over ranks.
            if rl.has_unseen(value) and rl.is_tensor(value) and self.trainer._batch is not None:
                value = rl.derive(value, self.trainer._batch)
            self._log_own(value, kwargs)
        if rl.known(name):
            self.trainer._metrics[name] = rl.derive(value)

    def _log_own(self, value: rl.Value, options: rl.Value) -> None:
        if self.trainer._batch is not None and not options.get("rank_zero_only") and rl.is_tensor(value):
            rl.steer(None, value, amount=rl.derive(value), how="output")

    def log_dict(self, dictionary: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.log(None if rl.is_seen(dictionary) else rl.derive(), rl.derive(), *args, **kwargs)
        if rl.is_seen(self.trainer) and _is_dict(dictionary) and not rl.recording():
            for name, value in dictionary.items():
                if rl.known(name):
                    self.trainer._metrics[name] = rl.agreed(value) if kwargs.get("sync_dist") else rl.derive(value)
                if not kwargs.get("sync_dist"):
                    self._log_own(value, kwargs)

    def all_gather(self, data: rl.Value, group: rl.Value = None, sync_grads: rl.Value = False) -> rl.Value:
        return self.trainer.all_gather(data, group)

    def optimizers(self, use_pl_optimizer: rl.Value = True) -> rl.Value:
        optimizers = self.trainer.optimizers
        return optimizers[0] if len(optimizers) == 1 else optimizers

    def lr_schedulers(self) -> rl.Value:
        return (self.trainer._schedulers or self.trainer._scheduler) if rl.is_seen(self.trainer) else rl.unseen()

    def manual_backward(self, loss: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.backward(None, rl.opaque_output(loss) if args else loss, how="accumulates")

    def freeze(self) -> rl.Value:
        self.requires_grad_(False)
        return self.eval()

    def unfreeze(self) -> rl.Value:
        self.requires_grad_(True)
        return self.train()

    print = staticmethod(rl.show)
    clip_gradients = toggle_optimizer = untoggle_optimizer = toggled_optimizer = staticmethod(rl.derive)

    def _run_hooks(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        """How a `Trainer` would drive a module that the file only defines."""
        Trainer(accumulate_grad_batches=rl.setting()).fit(self, val_dataloaders=DataLoader(rl.unseen(), rl.unseen()))


class _AnyModule(LightningModule):
    _uses_mode = None

    def __getattr__(self, name: str) -> rl.Value:
        return rl.part(self, name)


class _Strategy(_Ranks):
    def reduce(self, tensor: rl.Value, group: rl.Value = None, reduce_op: rl.Value = "mean") -> rl.Value:
        return self.all_reduce(tensor, group, reduce_op)

    def reduce_boolean_decision(self, decision: rl.Value, all: rl.Value = True) -> rl.Value:
        return self.all_reduce(rl.as_one(decision), None, "other")


class Trainer(_Ranks):
    def __init__(
        self,
        *,
        strategy: rl.Value = "auto",
        devices: rl.Value = "auto",
        num_nodes: rl.Value = 1,
        precision: rl.Value = None,
        callbacks: rl.Value = None,
        accumulate_grad_batches: rl.Value = 1,
        use_distributed_sampler: rl.Value = True,
        replace_sampler_ddp: rl.Value = True,  # its name in older releases
        sync_batchnorm: rl.Value = False,
        enable_checkpointing: rl.Value = True,
        gradient_clip_val: rl.Value = None,
        gradient_clip_algorithm: rl.Value = None,
        plugins: rl.Value = None,
        **kwargs: rl.Value,
    ) -> None:
        # Older releases had other names for both.
        devices = kwargs.get("gpus", devices)
        strategy = kwargs["accelerator"] if rl.holds_text(kwargs.get("accelerator"), "ddp|horovod") else strategy
        self._start(strategy, devices, num_nodes)
        self.strategy = _Strategy()
        self.strategy._start(strategy, devices, num_nodes)
        self.num_nodes = num_nodes
        self.accumulate_grad_batches = accumulate_grad_batches
        self.callbacks = callbacks if rl.is_seen(callbacks) and isinstance(callbacks, list) else [callbacks]
        self._shards = use_distributed_sampler and replace_sampler_ddp and not self._is_single
        self._converts = sync_batchnorm
        # A plugin may choose it.
        self._precision = rl.derive() if plugins and precision is None else precision
        self._clips_values = gradient_clip_algorithm == "value"
        self._clip = gradient_clip_val
        self._keeps_state = enable_checkpointing
        self._may_stop = not rl.known(callbacks) or "max_steps" in kwargs or "max_time" in kwargs
        self._autocasts = rl.holds_text(precision, "mixed") or (rl.known(precision) and precision == 16)
        self._scales = rl.known(precision) and precision in (16, "16", "16-mixed")
        self._counts_steps = "max_steps" in kwargs or "limit_train_batches" in kwargs
        self._advances_each_step = False
        self._reloads = "reload_dataloaders_every_n_epochs" in list(kwargs)
        if self._counts_steps:
            rl.join(None)
        self.max_epochs: rl.Value = kwargs.get("max_epochs", rl.setting())
        self.estimated_stepping_batches = self.max_epochs * rl.step_count()
        self._metrics: rl.Value = {}
        self._batch: rl.Value = None
        self._scheduler: rl.Value = None
        self._schedulers: rl.Value = None  # where there are several
        self._monitor: rl.Value = None
        self.optimizers: rl.Value = [rl.unseen()]

    @classmethod
    def from_argparse_args(cls, args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return cls(**{"accumulate_grad_batches": rl.setting(), **kwargs})

    def _tell(self, hook: rl.Value, *args: rl.Value) -> None:
        for callback in self.callbacks:
            if rl.is_closed(callback):
                _call(callback, hook, self, self.lightning_module, *args)
        _call(self.lightning_module, hook, *args)

    def _configure(self, model: rl.Value) -> None:
        configured = _call(model, "configure_optimizers")
        if rl.is_seen(configured) and isinstance(configured, list) and rl.is_seen(configured[0]):
            if isinstance(configured[0], list):
                self.optimizers = configured[0]
                self._schedule(_first(configured[-1]) if len(configured) > 1 else None, None)
                if len(configured) > 1 and _is_a(configured[-1], list):
                    self._schedule_all(configured[-1])
                return
            if not _is_dict(configured[0]):
                self.optimizers = configured
                return
            if rl.known(len(configured)) and len(configured) > 1:
                self.optimizers = [entry["optimizer"] for entry in configured]
                entries = [entry["lr_scheduler"] for entry in configured if entry.get("lr_scheduler") is not None]
                self._schedule(entries[0] if entries else None, configured[0].get("monitor"))
                self._schedule_all(entries)
                return
        configured = _first(configured)
        if _is_dict(configured):
            self._schedule(configured.get("lr_scheduler"), configured.get("monitor"))
            configured = configured["optimizer"]
        if configured is not None:
            self.optimizers = [configured]

    def _schedule_all(self, entries: rl.Value) -> None:
        """The advances of the first alone are counted."""
        schedulers = [entry["scheduler"] if _is_dict(entry) else entry for entry in entries]
        if not rl.known(len(entries)):
            # Settings decide which there are, and so what `lr_schedulers()` gives.
            for scheduler in schedulers if not self.lightning_module.automatic_optimization else ():
                rl.advance(scheduler, how="other")
        elif len(entries) > 1:
            self._schedulers = schedulers
            for scheduler in schedulers[1:] if self.lightning_module.automatic_optimization else ():
                rl.advance(scheduler, how="other")

    def _schedule(self, scheduler: rl.Value, monitor: rl.Value) -> None:
        self._scheduler = scheduler["scheduler"] if _is_dict(scheduler) else scheduler
        self._monitor = scheduler.get("monitor", monitor) if _is_dict(scheduler) else monitor
        interval = scheduler.get("interval", "epoch") if _is_dict(scheduler) else "epoch"
        frequency = scheduler.get("frequency", 1) if _is_dict(scheduler) else 1
        is_plain = rl.known(interval) and rl.known(frequency) and frequency == 1
        model = self.lightning_module
        if is_plain and model.automatic_optimization and not hasattr(model, "lr_scheduler_step"):
            count = self.estimated_stepping_batches if interval == "step" else self.max_epochs
            rl.advance(self._scheduler, amount=count, how="in all")
            self._advances_each_step = interval == "step"
        elif model.automatic_optimization:
            rl.advance(self._scheduler, how="other")

    def _count_advances(self, loader: rl.Value) -> None:
        """The same count, in terms of a length that the program may have taken before the loader was sharded."""
        if self._advances_each_step and not self._counts_steps and rl.known(self.accumulate_grad_batches):
            is_split = self._is_distributed and self._shards and _lacks_distributed_sampler(loader)
            steps = len(loader) / rl.world_size() if is_split else len(loader)
            rl.advance(self._scheduler, amount=self.max_epochs * steps / self.accumulate_grad_batches, how="in all")

    def _loader(self, given: rl.Value, datamodule: rl.Value, hook: rl.Value) -> rl.Value:
        if given is None:
            given = _call(self.lightning_module if datamodule is None else datamodule, hook)
        given = _first(given)
        if given is None or not rl.is_seen(given) or not isinstance(given, DataLoader):
            loader = DataLoader(rl.unseen(), rl.unseen())
            if self._shards and self._is_distributed and hook != "train_dataloader":
                rl.shard(loader)
            return loader
        return given if _keeps_its_epoch(given) else _shard_for_engine(given, self, self._shards)

    def _attach(self, model: rl.Value, datamodule: rl.Value, stage: rl.Value) -> None:
        self.lightning_module = self.model = model
        self.datamodule = datamodule
        model.trainer = self
        model.global_rank = self.global_rank
        model.local_rank = self.local_rank
        for owner in (datamodule, model):
            if rl.is_seen(owner) and owner is not None:
                owner.trainer = self
                if self.local_rank == 0:
                    _call(owner, "prepare_data")
                _call(owner, "setup", stage)
        _call(model, "configure_model")
        for callback in self.callbacks:
            if rl.is_closed(callback):
                _call(callback, "setup", self, model, stage)

    def _detach(self, stage: rl.Value) -> None:
        _call(self.datamodule, "teardown", stage)
        self._tell("teardown", stage)

    def _optimize(self, model: rl.Value, loss: rl.Value) -> None:
        optimizer = self.optimizers[0]
        passes = self.accumulate_grad_batches
        self._tell("on_before_zero_grad", optimizer)
        optimizer.zero_grad()
        self._tell("on_before_backward", loss)
        _backward.note_constant(loss)
        if not (rl.known(passes) and passes == 1):
            loss = rl.per_accumulation(loss, passes)
        if self._scales:
            loss = rl.mark(rl.own_copy(loss), rl.loss_scale(self, other=self, how="scale"))
        if self._is_distributed:
            rl.collective(None, how="backward")
        rl.backward(None, loss)
        self._tell("on_after_backward")
        if self._scales:
            rl.loss_scale(self, how="update")
        self._tell("on_before_optimizer_step", optimizer)
        _call(model, "configure_gradient_clipping", optimizer, rl.setting(), rl.setting())
        if rl.is_seen(optimizer):
            optimizer.step()
        else:
            rl.step(optimizer)

    def _describe(self, loader: rl.Value) -> None:
        rl.state("engine", "Lightning")
        rl.state("passes", self.accumulate_grad_batches)
        for callback in self.callbacks:
            if rl.is_closed(callback) and isinstance(callback, GradientAccumulationScheduler):
                rl.state("passes", rl.derive())
        rl.state("clip", self._clip)
        rl.state("clips values", self._clips_values)
        rl.state("precision", self._precision)
        rl.state("keeps state", self._keeps_state)
        rl.state("stops early", self._may_stop)
        # The sampler that it adds for training shuffles, whatever the loader was told.
        if self._shards and _lacks_distributed_sampler(loader):
            rl.state("shuffled on ranks", True, of=loader)

    def _may_set_epochs(self, datamodule: rl.Value) -> rl.Value:
        owners = [owner for owner in (self.lightning_module, datamodule, *self.callbacks) if owner is not None]
        return self._reloads or any(not rl.is_closed(owner) or rl.mentions(owner, _SETS_AN_EPOCH) for owner in owners)

    def _train_batch(self, model: rl.Value, batch: rl.Value) -> None:
        self._tell("on_train_batch_start", batch, rl.counter())
        if not self._is_single:
            rl.reduce(model, how="wrapper")
        with amp.autocast(enabled=self._autocasts):
            output = model.training_step(batch, rl.counter())
        loss = output["loss"] if _is_dict(output) else output
        if model.automatic_optimization and loss is not None:
            self._optimize(model, loss)
        self._tell("on_train_batch_end", output, batch, rl.counter())

    def _evaluate(self, model: rl.Value, loader: rl.Value, stage: rl.Value) -> None:
        if not hasattr(model, stage + "_step"):
            return
        # An override that leaves a part in train mode means to.
        _call(model, "on_" + stage + "_model_eval")
        model.eval()
        with no_grad():
            self._tell("on_" + stage + "_start")
            self._tell("on_" + stage + "_epoch_start")
            outputs = []
            for batch in loader:
                self._batch = batch
                self._tell("on_" + stage + "_batch_start", batch, rl.counter())
                with amp.autocast(enabled=self._autocasts):
                    output = getattr(model, stage + "_step")(batch, rl.counter())
                outputs.append(output)
                self._tell("on_" + stage + "_batch_end", output, batch, rl.counter())
            _call(model, stage + "_epoch_end", outputs)
            self._tell("on_" + stage + "_epoch_end")
            self._tell("on_" + stage + "_end")
        _call(model, "on_" + stage + "_model_train")
        self._batch = None

    def fit(
        self,
        model: rl.Value,
        train_dataloaders: rl.Value = None,
        val_dataloaders: rl.Value = None,
        datamodule: rl.Value = None,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        if not rl.is_seen(model) or not isinstance(model, LightningModule):
            rl.unseen(model, train_dataloaders, val_dataloaders, datamodule, self.callbacks)
            return
        if rl.is_seen(train_dataloaders) and isinstance(train_dataloaders, LightningDataModule):
            datamodule, train_dataloaders = train_dataloaders, None
        self._attach(model, datamodule, "fit")
        if self._converts:
            rl.normalize(model, how="converted")
        if self._is_distributed:
            rl.wrap(model, other=self.strategy, how="ddp")
        self._configure(model)
        rl.restore(None)
        # Older releases put the whole model in train mode, and newer ones leave each part as it is.
        version = rl.version("lightning") or rl.version("pytorch_lightning")
        if version is None:
            if rl.has_modes() or rl.mentions(model, "def train(|eval(|freeze("):
                rl.set_mode(model, when=rl.setting(), how="unknown")
        elif version < _KEEPS_MODES_SINCE:
            model.train()
        for hook in ("on_fit_start", "on_train_start", "on_train_epoch_start"):
            self._tell(hook)
        loader = self._loader(train_dataloaders, datamodule, "train_dataloader")
        self._describe(loader)
        self._count_advances(loader)
        # A second epoch shows nothing new where something sets the order.
        is_left_alone = _keeps_its_epoch(loader) and not self._may_set_epochs(datamodule)
        for _ in range(self.max_epochs) if is_left_alone else (0,):
            for batch in loader:
                self._train_batch(model, batch)
        has_only_a_training_loader = (
            _is_a(train_dataloaders, DataLoader) and val_dataloaders is None and datamodule is None
        )
        if not (has_only_a_training_loader and rl.is_closed(model) and not hasattr(model, "val_dataloader")):
            self._evaluate(model, self._loader(val_dataloaders, datamodule, "val_dataloader"), "validation")
        # It restores the mode of each part.
        rl.set_mode(model, when=rl.setting(), how="restored")
        self._tell("on_train_epoch_end")
        if rl.known(self._monitor) and self._monitor in self._metrics and rl.is_seen(self._scheduler):
            self._scheduler.step(self._metrics[self._monitor])
        self._tell("on_save_checkpoint", rl.unseen())
        self._tell("on_train_end")
        self._tell("on_fit_end")
        self._detach("fit")

    def _run_stage(self, model: rl.Value, loader: rl.Value, stage: rl.Value, hook: rl.Value) -> rl.Value:
        self._collective("barrier")
        if rl.is_seen(model) and isinstance(model, LightningModule):
            self._attach(model, None, "validate" if stage == "validation" else stage)
            self._evaluate(model, self._loader(loader, None, hook), stage)
            rl.set_mode(model, when=rl.setting(), how="restored")
        return rl.derive()

    def test(
        self, model: rl.Value = None, dataloaders: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        return self._run_stage(model, dataloaders, "test", "test_dataloader")

    def validate(
        self, model: rl.Value = None, dataloaders: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        return self._run_stage(model, dataloaders, "validation", "val_dataloader")

    def predict(
        self, model: rl.Value = None, dataloaders: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        return self._run_stage(model, dataloaders, "predict", "predict_dataloader")

    def __getattr__(self, name: str) -> rl.Value:
        return _unlisted.member(self, name, _HARMLESS)

    def save_checkpoint(self, filepath: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.state("saves", self.lightning_module)
        version = rl.version("lightning") or rl.version("pytorch_lightning")
        if version is None or version >= _SAVES_WITH_A_BARRIER_SINCE:
            self._collective("`save_checkpoint`, which ends in a barrier")


class LightningCLI:
    """The command line and its files give each class its arguments."""

    def __init__(
        self,
        model_class: rl.Value = None,
        datamodule_class: rl.Value = None,
        *args: rl.Value,
        trainer_class: rl.Value = Trainer,
        trainer_defaults: rl.Value = None,
        subclass_mode_model: rl.Value = False,
        subclass_mode_data: rl.Value = False,
        run: rl.Value = True,
        **kwargs: rl.Value,
    ) -> None:
        self.config = rl.setting()
        seed_everything(workers=True)
        self.model = _configured(model_class, subclass_mode_model)
        self.datamodule = None if datamodule_class is None else _configured(datamodule_class, subclass_mode_data)
        defaults = trainer_defaults if _is_dict(trainer_defaults) else {}
        self.trainer = trainer_class(**{"devices": rl.setting(), "accumulate_grad_batches": rl.setting(), **defaults})
        self.trainer.callbacks = [*self.trainer.callbacks, rl.setting()]
        if run:
            _call(self, "before_fit")
            self.trainer.fit(self.model, datamodule=self.datamodule)
            _call(self, "after_fit")


def _configured(kind: rl.Value, may_be_subclass: rl.Value) -> rl.Value:
    return rl.unseen() if kind is None or may_be_subclass else kind(**rl.setting())


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
