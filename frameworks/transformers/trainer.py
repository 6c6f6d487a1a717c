"""The `Trainer`, as far as a subclass or a callback can get its work wrong."""

import _ranks
import _unlisted
import ranklint as rl
from accelerate import Accelerator
from accelerate.utils import extract_model_from_parallel
from deepspeed import _gathers_to_save
from torch import no_grad, optim
from torch.nn.module import UnseenNetwork
from torch.utils.data import DataLoader, IterableDataset

unwrap_model = extract_model_from_parallel
_SHARDS_WITH_ACCELERATE_SINCE = 430
_LEAVES_THE_SAMPLER_SINCE = 431
_COUNTS_ITEMS_SINCE = 446
_DIVIDES_WITHOUT_LABELS_SINCE = 453
_SUMS_THE_COUNT_SINCE = 500
_LEAVES_LOCAL_RANK_SINCE = 500
_HARMLESS = (
    " autocast_smart_context_manager compute_loss_context_manager control create_model_card floating_point_ops"
    " get_decay_parameter_names get_learning_rates get_num_trainable_parameters get_total_train_batch_size"
    " init_hf_repo is_deepspeed_enabled is_fsdp_enabled label_names label_smoother log_metrics metrics_format"
    " num_examples pop_callback processing_class remove_callback save_metrics save_state "
)


def _is_switched_off(owner: rl.Value, flag: rl.Value) -> rl.Value:
    value = getattr(owner, flag, True)
    return rl.known(value) and not value


def _is_before(version: rl.Value) -> rl.Value:
    known = rl.version("transformers")
    return known is not None and known < version


def _is_stream(data: rl.Value) -> rl.Value:
    if not rl.is_seen(data):
        return rl.is_uneven(data)
    return isinstance(data, IterableDataset) and not hasattr(data, "__len__")


class TrainingArguments:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._given = kwargs
        self._others = rl.setting()
        self.world_size = rl.world_size()
        self.process_index = _ranks.GLOBAL
        self.local_rank = self.local_process_index = _ranks.LOCAL
        if rl.version("transformers") is not None and not _is_before(_LEAVES_LOCAL_RANK_SINCE):
            self.local_rank = kwargs.get("local_rank", -1)
        if not _is_before(_SUMS_THE_COUNT_SINCE):
            self.average_tokens_across_devices = kwargs.get("average_tokens_across_devices", True)
        self.should_save = self.should_log = _ranks.GLOBAL == 0

    def __getattr__(self, name: str) -> rl.Value:
        return self._given[name] if name in self._given else rl.member(self._others, name)


Seq2SeqTrainingArguments = TrainingArguments


class TrainerCallback:
    def _run_hooks(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        """How a `Trainer` would call it, where the file only defines it."""
        rl.make_up_training()
        Trainer(UnseenNetwork(), callbacks=[self]).train()


class _State:
    def __init__(self) -> None:
        self.is_world_process_zero = _ranks.GLOBAL == 0
        self.is_local_process_zero = _ranks.LOCAL == 0
        self.global_step = self.epoch = rl.counter()


class _Control:
    """What a callback asks of the `Trainer`. Each rank has its own, and nothing compares them."""

    def __init__(self, gathers_to_save: rl.Value) -> None:
        self._gathers_to_save = gathers_to_save

    @property
    def should_training_stop(self) -> rl.Value:
        return rl.derive()

    @should_training_stop.setter
    def should_training_stop(self, wish: rl.Value) -> None:
        if wish:
            rl.collective(None, how="request to the `Trainer`, which all ranks must make")

    should_epoch_stop = should_evaluate = should_log = should_training_stop

    @property
    def should_save(self) -> rl.Value:
        return rl.derive()

    @should_save.setter
    def should_save(self, wish: rl.Value) -> None:
        if self._gathers_to_save and wish:
            rl.collective(None, how="request to the `Trainer` to save, which all ranks must make")

    def __getattr__(self, name: str) -> rl.Value:
        return rl.derive()


def _made(callback: rl.Value) -> rl.Value:
    is_class = rl.mentions(callback, "def on_") and not rl.is_closed(callback) and callable(callback)
    return callback() if is_class else callback


class Trainer:
    use_apex = False
    loss_is_scaled_for_ga: rl.Value = None
    _has_plain_defaults = True
    _passes: rl.Value = rl.setting()

    def __init__(
        self,
        model: rl.Value = None,
        args: rl.Value = None,
        data_collator: rl.Value = None,
        train_dataset: rl.Value = None,
        eval_dataset: rl.Value = None,
        *others: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        self.model = self.model_wrapped = rl.unseen() if model is None else model
        self.args = TrainingArguments() if args is None else args
        self.data_collator = data_collator
        self.train_dataset = train_dataset
        self.eval_dataset = eval_dataset
        self.optimizer: rl.Value = kwargs["optimizers"][0] if "optimizers" in kwargs else None
        if "optimizers" in kwargs:
            rl.advance(kwargs["optimizers"][1], how="set")
        self._brings_schedule = "optimizers" in kwargs and kwargs["optimizers"][1] is not None
        rl.state("engine", "Transformers")
        self.accelerator = Accelerator()
        self.state = _State()
        self.compute_loss_func: rl.Value = kwargs.get("compute_loss_func")
        self._callbacks = [_made(callback) for callback in kwargs.get("callbacks") or []]
        self._has_new_words = "processing_class" in list(kwargs) and not rl.has_unseen(kwargs["processing_class"])
        self._leaves_division = not self._is_at_least(_COUNTS_ITEMS_SINCE, "num_items_in_batch|kwargs")
        self._passes = self._argument("gradient_accumulation_steps", 1)
        if self._leaves_division:
            is_named = rl.mentions(self, "gradient_accumulation_steps")
            self.accelerator.gradient_accumulation_steps = (
                self.args.gradient_accumulation_steps if is_named else self._passes
            )

    def _is_at_least(self, version: rl.Value, words: rl.Value) -> rl.Value:
        """With no version in sight, the words that the program uses have to tell."""
        known = rl.version("transformers")
        return self._has_new_words or rl.mentions(self, words) if known is None else known >= version

    def _argument(self, name: rl.Value, default: rl.Value) -> rl.Value:
        value = getattr(self.args, name)
        is_plain = self._has_plain_defaults and rl.is_seen(self.args) and type(self.args) is TrainingArguments
        is_unset = is_plain and rl.is_same(value, rl.member(self.args._others, name))
        return rl.with_defaults(default) if is_unset else value

    def _has_deepspeed_file(self) -> rl.Value:
        """It may name another optimizer and another schedule. Its numbers must agree with the arguments."""
        is_given = (
            rl.is_seen(self.args) and isinstance(self.args, TrainingArguments) and "deepspeed" in self.args._given
        )
        return rl.launched_with("DEEPSPEED") or (is_given and self.args._given["deepspeed"] is not None)

    def _describe(self) -> None:
        rl.state("passes", self._passes)
        # Where the program takes the count of items, who divides depends on the model.
        counts = rl.is_function(self.compute_loss_func) or rl.mentions(self, "num_items_in_batch|def training_step(")
        rl.state("divides", rl.derive() if counts else True)
        rl.state("clip", self._argument("max_grad_norm", 1.0))
        is_own = self._brings_schedule or rl.mentions(self, "def create_scheduler(|def create_optimizer_and_scheduler(")
        if not self._brings_schedule:
            shape = (
                rl.derive() if is_own or self._has_deepspeed_file() else self._argument("lr_scheduler_type", "linear")
            )
            rl.state("schedule", shape, of=self.optimizer)
            rl.state("schedule steps", self._argument("max_steps", -1), of=self.optimizer)
        rl.state("precision", None)
        rl.state("bf16", self._argument("bf16", False))
        rl.state("fp16", self._argument("fp16", False))
        rl.state("keeps state", self._argument("save_strategy", "steps"))
        rl.state("weights only", self._argument("save_only_model", False))
        older = self._argument("evaluation_strategy", None)
        rl.state("validates", older if rl.known(older) else self._argument("eval_strategy", "no"))

    def add_callback(self, callback: rl.Value) -> None:
        self._callbacks = [*self._callbacks, _made(callback)]

    def _tell(self, hook: rl.Value) -> None:
        for callback in self._callbacks:
            if rl.is_closed(callback) and hasattr(callback, hook):
                control = _Control(self._is_sharded())
                getattr(callback, hook)(self.args, self.state, control, model=self.model, **rl.derive())

    def is_world_process_zero(self) -> rl.Value:
        return self.state.is_world_process_zero

    def is_local_process_zero(self) -> rl.Value:
        return self.state.is_local_process_zero

    def _get_train_sampler(self, train_dataset: rl.Value = None) -> rl.Value:
        return None

    def get_train_dataloader(self) -> rl.Value:
        loader = DataLoader(self.train_dataset, rl.unseen(), sampler=self._get_train_sampler())
        is_stock = not rl.mentions(self, "_get_train_sampler|def train(|def _inner_training_loop(")
        if is_stock or self._is_at_least(_SHARDS_WITH_ACCELERATE_SINCE, "accelerator|num_items_in_batch"):
            return self._described(self.accelerator.prepare(loader))
        return self._described(rl.unseen(loader))

    def _described(self, loader: rl.Value) -> rl.Value:
        rl.state("batch", self._argument("per_device_train_batch_size", 8), of=loader)
        data = self.train_dataset
        has_length = rl.is_seen(data) and (isinstance(data, list) or (rl.is_closed(data) and hasattr(data, "__len__")))
        is_plain = not rl.mentions(self, "_get_train_sampler")
        rl.state("split", is_plain or rl.derive(), of=loader)
        rl.state("shuffled", (is_plain and has_length) or rl.derive(), of=loader)
        return loader

    def create_optimizer(self, model: rl.Value = None) -> rl.Value:
        if self.optimizer is None:
            self.optimizer = optim.AdamW(self.model.parameters(), rl.unseen())
            rl.state("engine rate", self._argument("learning_rate", 5e-5))
            rl.state(
                "optimizer",
                rl.unseen() if self._has_deepspeed_file() else self._argument("optim", "AdamW"),
                of=self.optimizer,
            )
        return self.optimizer

    def _prepare_inputs(self, inputs: rl.Value) -> rl.Value:
        return inputs

    def compute_loss(
        self, model: rl.Value, inputs: rl.Value, return_outputs: rl.Value = False, num_items_in_batch: rl.Value = None
    ) -> rl.Value:
        loss = outputs = model(inputs)
        if rl.is_function(self.compute_loss_func):
            loss = self.compute_loss_func(outputs, inputs["labels"], num_items_in_batch=num_items_in_batch)
            if num_items_in_batch is not None and self.args.average_tokens_across_devices:
                # The count is that of all ranks, and DDP divides by their number once more.
                loss = rl.multiply(loss, rl.world_size(), implicit=True)
        return (loss, outputs) if return_outputs else loss

    def _count_items(self, inputs: rl.Value) -> rl.Value:
        count = rl.agreed(rl.element_count(inputs))
        if not rl.is_seen(self.args) or not rl.known(self.args.average_tokens_across_devices):
            return rl.unseen()
        return count * rl.world_size() if self.args.average_tokens_across_devices else count

    def training_step(self, model: rl.Value, inputs: rl.Value, num_items_in_batch: rl.Value = None) -> rl.Value:
        model.train()
        if rl.is_function(self.compute_loss_func) or rl.mentions(self, "num_items_in_batch"):
            loss = self.compute_loss(model, inputs, num_items_in_batch=num_items_in_batch)
        else:
            loss = self.compute_loss(model, inputs)
        # It scales the loss with a scaler of its own, where it has one.
        loss = rl.mark(loss, rl.loss_scale(self.accelerator, other=self.accelerator, when=False, how="scale"))
        # A newer `Trainer` leaves the division to a model that takes the count of items, which we cannot tell.
        is_scaled = self.loss_is_scaled_for_ga is None or self.loss_is_scaled_for_ga
        if is_scaled or self._leaves_division or rl.is_function(self.compute_loss_func):
            self.accelerator.backward(loss)
        else:
            self.accelerator.backward(rl.per_accumulation(loss, self.args.gradient_accumulation_steps))
        return loss.detach()

    def _adds_up_means(self) -> rl.Value:
        """An override drops the count of items, which a newer `Trainer` relies on in place of its own division."""
        oldest = rl.oldest_version("transformers")
        may_be_older = oldest is not None and _COUNTS_ITEMS_SINCE <= oldest < _DIVIDES_WITHOUT_LABELS_SINCE
        is_spelt_out = rl.is_seen(self.args) and isinstance(self.args, TrainingArguments)
        return (
            (not is_spelt_out or "gradient_accumulation_steps" in self.args._given)
            and not _is_before(_COUNTS_ITEMS_SINCE)
            # It counts the items in a batch's labels, and with none a newer one divides after all.
            and (may_be_older or rl.mentions(self, '"labels"|**inputs'))
            and not (rl.is_closed(self.model) and getattr(self.model, "_is_from_the_hub", False) is True)
            # It also divides for a model whose `forward` could not be given the count.
            and not (rl.is_seen(self.model) and rl.has_closed_signature(getattr(self.model, "forward", None)))
            and rl.ignores_argument(self.compute_loss, "num_items_in_batch")
            and not rl.mentions(self, "accepts_loss_kwargs|loss_is_scaled_for_ga|def training_step(")
            and not rl.mentions(self, "def get_batch_samples(|def _get_num_items_in_batch(")
            and not _is_switched_off(self, "model_accepts_loss_kwargs")
            and not _is_switched_off(self.model, "accepts_loss_kwargs")
        )

    def _may_skip_train_mode(self) -> rl.Value:
        """Only `training_step` ends the eval mode of a validation, so an override has to do that too."""
        return rl.mentions(self, "def training_step(") and self.eval_dataset is not None

    def _leaves_the_epoch(self, loader: rl.Value) -> rl.Value:
        """It sets the epoch of a loader that has a `set_epoch`, as a prepared one has, and not that of its sampler."""
        if not rl.is_closed(loader) or type(loader) is not DataLoader or loader._engine is not None:
            return False
        owners = [self, *self._callbacks]
        if any(not rl.is_closed(owner) or rl.mentions(owner, "set_epoch|.epoch =") for owner in owners):
            return False
        oldest = rl.oldest_version("transformers")
        is_recent = oldest is not None and oldest >= _LEAVES_THE_SAMPLER_SINCE
        return is_recent or self._is_at_least(_LEAVES_THE_SAMPLER_SINCE, "accelerator|num_items_in_batch")

    def _train_epoch(self, loader: rl.Value) -> None:
        self._tell("on_epoch_begin")
        for inputs in loader:
            self._tell("on_step_begin")
            if rl.is_function(self.compute_loss_func) or rl.mentions(self, "num_items_in_batch"):
                self.training_step(self.model_wrapped, inputs, self._count_items(inputs))
            else:
                self.training_step(self.model_wrapped, inputs)
            self._tell("on_substep_end")
            if self._adds_up_means() and rl.counter() % self.args.gradient_accumulation_steps != 0:
                continue
            self._tell("on_pre_optimizer_step")
            # It steps through a scaler of its own, where it has one.
            rl.loss_scale(None, other=self.optimizer, when=False, how="step")
            self.optimizer.step()
            self._tell("on_optimizer_step")
            rl.clear(self.optimizer)
            self._tell("on_step_end")
            self._tell("on_log")
            if self._may_skip_train_mode() and rl.counter() % self.args.eval_steps == 0:
                self.model.eval()

    def train(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        loader = self.get_train_dataloader()
        is_left_alone = self._leaves_the_epoch(loader)
        if not is_left_alone:
            rl.wrap(loader, other=self.accelerator, how="engine")
        # Whatever it is given here is a model, even one of which nothing else shows that.
        rl.parameters(self.model)
        self.model_wrapped = self.accelerator.prepare(self.model)
        self.create_optimizer()
        self._describe()
        if _is_stream(self.train_dataset):
            # It then asks for `max_steps`, and a rank that runs out begins its next epoch.
            rl.join(None)
        self._tell("on_train_begin")
        # A second epoch shows nothing new where something sets the order.
        for _ in range(self._argument("num_train_epochs", 3)) if is_left_alone else (0,):
            self._train_epoch(loader)
        for hook in ("on_epoch_end", "on_evaluate", "on_save", "on_train_end"):
            self._tell(hook)
        rl.wrap(self.model, how="released")
        return rl.derive()

    def evaluate(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.state("validates", True)
        self.model.eval()
        with no_grad():
            return self.accelerator.gather(rl.derive())

    predict = evaluate
    log = staticmethod(rl.show)

    def _nested_gather(self, tensors: rl.Value, name: rl.Value = None) -> rl.Value:
        return self.accelerator.gather(tensors)

    def _is_sharded(self) -> rl.Value:
        given = self.args._given if rl.is_seen(self.args) and isinstance(self.args, TrainingArguments) else {}
        fsdp = given.get("fsdp")
        return (rl.known(fsdp) and bool(fsdp)) or _gathers_to_save(given.get("deepspeed"))

    def save_model(self, output_dir: rl.Value = None, _internal_call: rl.Value = False) -> None:
        rl.state("saves", self.model)
        if self._is_sharded() or rl.launched_with("ZERO_3"):
            rl.collective(None, how="`save_model`, which gathers the shards")

    def __getattr__(self, name: str) -> rl.Value:
        return _unlisted.member(self, name, _HARMLESS)

    def _run_hooks(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.train()


Seq2SeqTrainer = Trainer


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
