"""Hugging Face's `transformers`: its models as far as `from_pretrained` goes, and its `Trainer`."""

import _ranks
import _types
import _warmup
import ranklint as rl
from _seeds import seed_everything
from torch import optim
from torch.nn.module import UnseenNetwork

import transformers as _self

from .trainer import Seq2SeqTrainer, Seq2SeqTrainingArguments, Trainer, TrainerCallback, TrainingArguments, unwrap_model

AdamW = optim.AdamW
set_seed = enable_full_determinism = seed_everything
optimization = integrations = deepspeed = trainer_callback = modeling_utils = _self
trainer_seq2seq = trainer_utils = training_args = training_args_seq2seq = _self
# These compute their rotary frequencies into a buffer that no checkpoint holds.
_ROTARY = "Llama|Mistral|Mixtral|Qwen2|Qwen3|Gemma|Phi3|Olmo|GPTNeoX"

# The published configurations of these have dropout, by the names of their classes and of their checkpoints.
_WITH_DROPOUT = "Bert|Roberta|Deberta|Electra|MPNet|T5|Bart|GPT2|Wav2Vec2|Hubert|WavLM"
_CHECKPOINTS_WITH_DROPOUT = "bert-base|bert-large|roberta-|deberta-|t5-|bart-|gpt2|wav2vec2-|hubert-|wavlm-"


def get_scheduler(
    name: rl.Value,
    optimizer: rl.Value,
    num_warmup_steps: rl.Value = None,
    num_training_steps: rl.Value = None,
    scheduler_specific_kwargs: rl.Value = None,
) -> rl.Value:
    return _warmup.get_scheduler(name, optimizer, None, num_warmup_steps, num_training_steps)


class HfDeepSpeedConfig:
    """While one exists, `generate` keeps the ranks in step under ZeRO 3."""

    _exists = False

    def __init__(self, config_file_or_dict: rl.Value) -> None:
        HfDeepSpeedConfig._exists = True


class PreTrainedModel(UnseenNetwork):
    _uses_mode: rl.Value = False  # a class of the program's own that starts from this has all its layers in sight
    _gathers_in_forward = False
    _is_from_the_hub = False

    def __init__(self, config: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.config = rl.setting()

    @classmethod
    def from_pretrained(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return cls._as_loaded(cls(rl.setting()), kwargs)

    @staticmethod
    def _as_loaded(model: rl.Value, kwargs: rl.Value) -> rl.Value:
        rl.load(model, how="loaded")
        placement = kwargs.get("device_map")
        _ranks.picks_device(placement.get("") if rl.is_seen(placement) and isinstance(placement, dict) else None)
        _types.cast(model, kwargs.get("torch_dtype", kwargs.get("dtype")))
        rl.set_mode(model, when=False, how="loaded")
        return model

    @classmethod
    def from_config(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        model = cls(rl.setting())
        _types.cast(model, kwargs.get("torch_dtype", kwargs.get("dtype")))
        return model

    def generate(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        tokens = rl.detach(self(*args, **kwargs))
        is_left_to_each = self._gathers_in_forward and "synced_gpus" not in kwargs and not HfDeepSpeedConfig._exists
        if is_left_to_each and rl.quantified(tokens > 0):
            rl.collective(None, how="next round of `generate`, which gathers the shards")
        return tokens

    def get_input_embeddings(self) -> rl.Value:
        return rl.part(self, "embeddings")

    def get_output_embeddings(self) -> rl.Value:
        return rl.part(self, "lm_head")

    def init_weights(self) -> None:
        rl.cast(self, how="filled")

    post_init = init_weights

    def add_adapter(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        """Its layers take gradients and start in train mode, whatever the rest does."""
        if len(args) > 1:
            # So it is a `PeftModel`, which does not activate what it adds.
            rl.unseen(self)
            return
        rl.freeze(self, when=False)
        rl.cast(self, how="unknown")
        rl.set_mode(self, when=rl.setting(), how="unknown")

    def save_pretrained(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.state("saves", self)

    resize_token_embeddings = tie_weights = staticmethod(rl.derive)
    gradient_checkpointing_enable = enable_gradient_checkpointing = staticmethod(rl.derive)
    enable_xformers_memory_efficient_attention = staticmethod(rl.derive)
    print_trainable_parameters = set_adapter = disable_adapter = enable_input_require_grads = staticmethod(rl.derive)
    device = dtype = rl.derive()


def _keeps_its_dropout(options: rl.Value) -> rl.Value:
    return all(rl.known(name) and name != "config" and "drop" not in name for name in options)


class _LibraryModel(PreTrainedModel):
    _uses_mode = None
    _has_dropout = False

    @classmethod
    def from_pretrained(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        model = super().from_pretrained(*args, **kwargs)
        name = args[0] if args else None
        has_dropout = cls._has_dropout or (
            rl.holds_text(name, _CHECKPOINTS_WITH_DROPOUT) and not rl.holds_text(name, "albert")
        )
        if has_dropout and _keeps_its_dropout(kwargs):
            model._uses_mode = True
        return model


class _RotaryModel(_LibraryModel):
    def __init__(self, config: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__()
        rl.buffer(self, other=rl.name(rl.derive(), "inv_freq"), how="transient")


class _LanguageModel(_LibraryModel):
    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        output = super().__call__(*args, **kwargs)
        # A mask is there for padding, which the loss leaves out.
        counts_by_itself = rl.known(kwargs.get("num_items_in_batch"))
        if counts_by_itself and "labels" in kwargs and "attention_mask" in kwargs:
            output.loss = rl.mean(rl.of_tokens(rl.sample_losses(output)))
        return output


class _RotaryLanguageModel(_RotaryModel, _LanguageModel):
    pass


class _DropoutModel(_LibraryModel):
    _has_dropout = True


class _DropoutLanguageModel(_LanguageModel):
    _has_dropout = True


class AutoModel(_LibraryModel):
    @classmethod
    def from_pretrained(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        model = super().from_pretrained(*args, **kwargs)
        # The library's own bare models have no loss, so one that is trained as it is has a class from the hub.
        model._is_from_the_hub = kwargs.get("trust_remote_code") is True
        return model


def __getattr__(name: str) -> rl.Value:
    if name.endswith("_with_warmup"):
        return _warmup.named(name)
    if "Tokenizer" in name or "Processor" in name or "Collator" in name:
        return rl.derive()
    is_model = name.endswith("Model") or "ModelWith" in name or "For" in name
    if not is_model or name.startswith("TF") or name.startswith("Flax"):
        return rl.unseen()
    is_for_language = name.endswith("LM") or name.endswith("LMHeadModel") or name.endswith("ConditionalGeneration")
    if rl.holds_text(name, _WITH_DROPOUT) and not rl.holds_text(name, "Modern|Gemma|Mobile|Wav2Vec2Bert"):
        return _DropoutLanguageModel if is_for_language else _DropoutModel
    if is_for_language:
        return _RotaryLanguageModel if rl.holds_text(name, _ROTARY) else _LanguageModel
    return _RotaryModel if rl.holds_text(name, _ROTARY) else _LibraryModel
