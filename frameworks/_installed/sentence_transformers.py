"""Sentence Transformers' trainers are subclasses of the `Trainer` of Transformers, whose loss runs the model."""

import ranklint as rl
import transformers

from . import sentence_transformers as _self

trainer = training_args = cross_encoder = sparse_encoder = _self
SentenceTransformerTrainingArguments = transformers.TrainingArguments
CrossEncoderTrainingArguments = SparseEncoderTrainingArguments = transformers.TrainingArguments
_UNSEEN = rl.unseen()


class SentenceTransformerTrainer(transformers.Trainer):
    model_accepts_loss_kwargs = False

    def __init__(
        self,
        model: rl.Value = None,
        args: rl.Value = None,
        train_dataset: rl.Value = None,
        eval_dataset: rl.Value = None,
        loss: rl.Value = None,
        *others: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        collator = kwargs.pop("data_collator", None)
        super().__init__(model, args, collator, train_dataset, eval_dataset, **kwargs)
        self.loss = loss

    def collect_features(self, inputs: rl.Value) -> rl.Value:
        return inputs["features"], inputs["label"]

    def compute_loss(
        self, model: rl.Value, inputs: rl.Value, return_outputs: rl.Value = False, num_items_in_batch: rl.Value = None
    ) -> rl.Value:
        if rl.is_closed(self.loss) and hasattr(self.loss, "model"):
            # The loss was made with the bare model, and gets the wrapper under this one name.
            self.loss.model = model
            loss = self.loss(*self.collect_features(inputs))
        else:
            loss = model(inputs)
        return (loss, {}) if return_outputs else loss


CrossEncoderTrainer = SparseEncoderTrainer = SentenceTransformerTrainer


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
