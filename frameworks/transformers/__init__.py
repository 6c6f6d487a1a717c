"""Hugging Face's `transformers`: its models as far as `from_pretrained` goes, and its `Trainer`."""

import ranklint as rl
from _seeds import seed_everything
from torch import optim
from torch.nn.module import UnseenNetwork

from .trainer import Seq2SeqTrainer, Seq2SeqTrainingArguments, Trainer, TrainerCallback, TrainingArguments

AdamW = optim.AdamW
set_seed = seed_everything


class PreTrainedModel(UnseenNetwork):
    def __init__(self, config: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.config = rl.setting()

    @classmethod
    def from_pretrained(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        model = cls(rl.setting())
        rl.load(model)
        rl.set_mode(model, when=False, how="loaded")
        return model

    @classmethod
    def from_config(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return cls(rl.setting())

    def generate(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.detach(self(*args, **kwargs))

    save_pretrained = resize_token_embeddings = post_init = init_weights = tie_weights = staticmethod(rl.derive)
    gradient_checkpointing_enable = enable_gradient_checkpointing = staticmethod(rl.derive)
    enable_xformers_memory_efficient_attention = staticmethod(rl.derive)
    print_trainable_parameters = set_adapter = disable_adapter = enable_input_require_grads = staticmethod(rl.derive)
    device = dtype = rl.derive()


def get_scheduler(name: rl.Value, optimizer: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return optim.lr_scheduler.LRScheduler(optimizer)


def __getattr__(name: str) -> rl.Value:
    if name.endswith("_with_warmup"):
        return optim.lr_scheduler.LRScheduler
    if "Tokenizer" in name or "Processor" in name or "Collator" in name:
        return rl.derive()
    is_model = name.endswith("Model") or "ModelWith" in name or "For" in name
    return PreTrainedModel if is_model and not name.startswith("TF") and not name.startswith("Flax") else rl.unseen()
