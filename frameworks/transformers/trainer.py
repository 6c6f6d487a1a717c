"""The `Trainer`, as far as a subclass or a callback can get its work wrong."""

import _ranks
import ranklint as rl
from accelerate import Accelerator
from torch import no_grad, optim
from torch.utils.data import DataLoader

_SHARDS_WITH_ACCELERATE_SINCE = 430
_COUNTS_ITEMS_SINCE = 446


class TrainingArguments:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._given = kwargs
        self._others = rl.setting()
        self.world_size = rl.world_size()
        self.process_index = _ranks.GLOBAL
        self.local_rank = self.local_process_index = _ranks.LOCAL
        self.should_save = self.should_log = _ranks.GLOBAL == 0

    def __getattr__(self, name: str) -> rl.Value:
        return self._given[name] if name in self._given else rl.member(self._others, name)


Seq2SeqTrainingArguments = TrainingArguments


class TrainerCallback:
    pass


class _State:
    def __init__(self) -> None:
        self.is_world_process_zero = _ranks.GLOBAL == 0
        self.is_local_process_zero = _ranks.LOCAL == 0
        self.global_step = self.epoch = rl.counter()


class Trainer:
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
        self.accelerator = Accelerator()
        self.state = _State()
        self._callbacks = kwargs.get("callbacks") or []
        self._has_new_words = "processing_class" in list(kwargs) and not rl.has_unseen(kwargs["processing_class"])

    def _is_at_least(self, version: rl.Value, words: rl.Value) -> rl.Value:
        """With no version in sight, the words that the program uses have to tell."""
        known = rl.version("transformers")
        return self._has_new_words or rl.mentions(self, words) if known is None else known >= version

    def add_callback(self, callback: rl.Value) -> None:
        self._callbacks = [*self._callbacks, callback]

    def _tell(self, hook: rl.Value) -> None:
        for callback in self._callbacks:
            if rl.is_closed(callback) and hasattr(callback, hook):
                getattr(callback, hook)(self.args, self.state, rl.derive(), model=self.model)

    def is_world_process_zero(self) -> rl.Value:
        return self.state.is_world_process_zero

    def is_local_process_zero(self) -> rl.Value:
        return self.state.is_local_process_zero

    def _get_train_sampler(self, train_dataset: rl.Value = None) -> rl.Value:
        return None

    def get_train_dataloader(self) -> rl.Value:
        loader = DataLoader(self.train_dataset, rl.unseen(), sampler=self._get_train_sampler())
        if self._is_at_least(_SHARDS_WITH_ACCELERATE_SINCE, "accelerator|num_items_in_batch"):
            return self.accelerator.prepare(loader)
        return rl.unseen(loader)

    def create_optimizer(self, model: rl.Value = None) -> rl.Value:
        if self.optimizer is None:
            self.optimizer = optim.AdamW(self.model.parameters(), rl.unseen())
        return self.optimizer

    def _prepare_inputs(self, inputs: rl.Value) -> rl.Value:
        return inputs

    def compute_loss(
        self, model: rl.Value, inputs: rl.Value, return_outputs: rl.Value = False, num_items_in_batch: rl.Value = None
    ) -> rl.Value:
        outputs = model(inputs)
        return (outputs, outputs) if return_outputs else outputs

    def training_step(self, model: rl.Value, inputs: rl.Value, num_items_in_batch: rl.Value = None) -> rl.Value:
        model.train()
        loss = self.compute_loss(model, inputs)
        # It scales the loss with a scaler of its own, where it has one.
        loss = rl.mark(loss, rl.loss_scale(self.accelerator, other=self.accelerator, when=False, how="scale"))
        # A newer `Trainer` leaves the division to a model that takes the count of items, which we cannot tell.
        if self._is_at_least(_COUNTS_ITEMS_SINCE, "num_items_in_batch|kwargs"):
            self.accelerator.backward(loss)
        else:
            self.accelerator.backward(rl.per_accumulation(loss, self.args.gradient_accumulation_steps))
        return loss.detach()

    def train(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        loader = self.get_train_dataloader()
        rl.wrap(loader, other=self.accelerator, how="engine")
        self.model_wrapped = self.accelerator.prepare(self.model)
        self.create_optimizer()
        self._tell("on_train_begin")
        for inputs in loader:
            self.training_step(self.model_wrapped, inputs)
            # It steps through a scaler of its own, where it has one.
            rl.loss_scale(None, other=self.optimizer, when=False, how="step")
            self.optimizer.step()
            self.model.zero_grad()
            self._tell("on_step_end")
            self._tell("on_log")
        for hook in ("on_epoch_end", "on_evaluate", "on_save", "on_train_end"):
            self._tell(hook)
        rl.wrap(self.model, how="released")
        return rl.derive()

    def evaluate(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self.model.eval()
        with no_grad():
            return self.accelerator.gather(rl.derive())

    predict = evaluate
    log = staticmethod(rl.show)

    def _run_hooks(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.train()


Seq2SeqTrainer = Trainer


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
