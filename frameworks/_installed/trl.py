"""TRL's trainers are subclasses of the `Trainer` of Transformers."""

import ranklint as rl
import transformers

from . import trl as _self

trainer = sft_trainer = dpo_trainer = grpo_trainer = _self
SFTConfig = DPOConfig = GRPOConfig = KTOConfig = RewardConfig = RLOOConfig = transformers.TrainingArguments
CPOConfig = ORPOConfig = transformers.TrainingArguments
set_seed = transformers.set_seed
_UNSEEN = rl.unseen()


def _loaded(model: rl.Value) -> rl.Value:
    return transformers._LibraryModel.from_pretrained(model) if rl.known(model) and model is not None else model


class SFTTrainer(transformers.Trainer):
    _has_plain_defaults = False

    def __init__(self, model: rl.Value = None, args: rl.Value = None, *others: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(_loaded(model), args, *others, **kwargs)


RewardTrainer = SFTTrainer


class DPOTrainer(transformers.Trainer):
    """Its second argument is a reference model or a reward, and it counts and scales in ways of its own."""

    loss_is_scaled_for_ga = True
    _has_plain_defaults = False

    def __init__(
        self,
        model: rl.Value = None,
        second: rl.Value = None,
        args: rl.Value = None,
        *others: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        super().__init__(_loaded(model), args, **kwargs)

    def _describe(self) -> None:
        super()._describe()
        rl.state("divides", rl.derive())

    def _count_items(self, inputs: rl.Value) -> rl.Value:
        return rl.unseen()

    def _prepare_inputs(self, inputs: rl.Value) -> rl.Value:
        return rl.unseen(inputs)


GRPOTrainer = KTOTrainer = RLOOTrainer = DPOTrainer


class ORPOTrainer(DPOTrainer):
    """It needs no reference model."""

    def __init__(self, model: rl.Value = None, args: rl.Value = None, *others: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(model, None, args, **kwargs)


CPOTrainer = ORPOTrainer


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
