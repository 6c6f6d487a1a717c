"""Hugging Face's `diffusers`: its models as far as `from_pretrained` goes, its schedules, and its pipelines."""

import _warmup
import ranklint as rl
import torch
from _seeds import seed_everything
from accelerate.utils import is_compiled_module
from torch.nn import Module
from transformers import PreTrainedModel, _LibraryModel


class optimization:
    get_scheduler = staticmethod(_warmup.get_scheduler)
    get_cosine_schedule_with_warmup = staticmethod(_warmup.named("cosine"))
    get_linear_schedule_with_warmup = staticmethod(_warmup.named("linear"))
    get_constant_schedule_with_warmup = staticmethod(_warmup.named("constant"))
    get_polynomial_decay_schedule_with_warmup = staticmethod(_warmup.named("polynomial"))
    get_cosine_with_hard_restarts_schedule_with_warmup = get_cosine_schedule_with_warmup


get_scheduler = _warmup.get_scheduler


class _Utilities:
    @staticmethod
    def randn_tensor(shape: rl.Value, generator: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return torch.randn(shape, generator=generator)

    is_compiled_module = staticmethod(is_compiled_module)
    apply_forward_hook = maybe_allow_in_graph = staticmethod(rl.first)

    def __getattr__(self, name: str) -> rl.Value:
        if name in ("accelerate_utils", "import_utils", "state_dict_utils", "torch_utils"):
            return self
        asks = name.startswith("is_") and (name.endswith("_available") or name.endswith("_version"))
        converts = name.startswith("convert_") and "state_dict" in name
        return rl.derive if asks or converts else rl.unseen()


utils = _Utilities()


class _TrainingUtilities:
    set_seed = staticmethod(seed_everything)
    compute_snr = compute_loss_weighting_for_sd3 = staticmethod(rl.derive)

    @staticmethod
    def cast_training_params(model: rl.Value, dtype: rl.Value = None) -> None:
        for one in model if rl.is_seen(model) and isinstance(model, list) else [model]:
            rl.cast(one, how="unknown")

    @staticmethod
    def compute_density_for_timestep_sampling(
        weighting_scheme: rl.Value, batch_size: rl.Value, *args: rl.Value, **kwargs: rl.Value
    ) -> rl.Value:
        return torch.rand(batch_size, generator=kwargs.get("generator"))

    def __getattr__(self, name: str) -> rl.Value:
        return rl.unseen()


training_utils = _TrainingUtilities()


_CONFIGS = rl.setting()
register_to_config = rl.first


def _from_config(kind: rl.Value, options: rl.Value) -> rl.Value:
    made = kind(**rl.setting())
    return (made, rl.setting()) if options.get("return_unused_kwargs") else made


class ConfigMixin:
    @property
    def config(self) -> rl.Value:
        return rl.member(_CONFIGS, self)

    @classmethod
    def from_config(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return _from_config(cls, kwargs)

    load_config = staticmethod(rl.setting)
    register_to_config = save_config = staticmethod(rl.derive)


class ModelMixin(PreTrainedModel):
    def __init__(self) -> None:
        Module.__init__(self)

    @classmethod
    def from_pretrained(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        model = cls._as_loaded(cls(**rl.setting()), kwargs)
        return (model, rl.derive()) if kwargs.get("output_loading_info") else model

    @classmethod
    def from_config(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return _from_config(cls, kwargs)


class AutoencoderKL(_LibraryModel):
    _uses_mode = False  # it has group norms, and no setting for dropout


class _Pipeline:
    """It samples with the networks that it is lent, and leaves their modes and their gradients as they are."""

    def __init__(self, parts: rl.Value) -> None:
        # Behind a function, so that unseen code that gets a sample does not count as getting them.
        self._parts: rl.Value = lambda: parts

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.unseen(args, kwargs)

    def to(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self

    set_progress_bar_config = save_pretrained = staticmethod(rl.derive)
    enable_xformers_memory_efficient_attention = enable_vae_slicing = enable_vae_tiling = staticmethod(rl.derive)

    def __getattr__(self, name: str) -> rl.Value:
        parts = self._parts()
        if name in list(parts):
            return parts[name]
        if not rl.holds_text(name, "scheduler|tokenizer|encoder|vae|device|config"):
            # A method may do anything to them.
            rl.unseen(parts)
        return rl.unseen()


def _pipeline_from_pretrained(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    is_lent = any(name in ("unet", "transformer", "controlnet") for name in list(kwargs) if rl.known(name))
    return _Pipeline(kwargs) if is_lent else rl.unseen(args, kwargs)


def __getattr__(name: str) -> rl.Value:
    if name.endswith("Pipeline"):
        # No class of ours, since a subclass of the program's has its own ways.
        kind = rl.unseen()
        kind.from_pretrained = _pipeline_from_pretrained
        return kind
    # The moving average only keeps copies of the parameters.
    is_network = (name.endswith("Model") and name != "EMAModel") or name.startswith("Autoencoder")
    return _LibraryModel if is_network else rl.unseen()
