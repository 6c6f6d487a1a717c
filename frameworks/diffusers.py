"""The models of Hugging Face's `diffusers`, as far as `from_pretrained` goes."""

import _warmup
import ranklint as rl
import torch
from _seeds import seed_everything
from transformers import _LibraryModel


class optimization:
    get_scheduler = staticmethod(_warmup.get_scheduler)
    get_cosine_schedule_with_warmup = staticmethod(_warmup.named("cosine"))
    get_linear_schedule_with_warmup = staticmethod(_warmup.named("linear"))
    get_constant_schedule_with_warmup = staticmethod(_warmup.named("constant"))


get_scheduler = _warmup.get_scheduler


class _Utilities:
    @staticmethod
    def randn_tensor(shape: rl.Value, generator: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return torch.randn(shape, generator=generator)

    def __getattr__(self, name: str) -> rl.Value:
        return self if name == "torch_utils" else rl.unseen()


utils = _Utilities()


class _TrainingUtilities:
    set_seed = staticmethod(seed_everything)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.unseen()


training_utils = _TrainingUtilities()


class AutoencoderKL(_LibraryModel):
    _uses_mode = False  # it has group norms, and no setting for dropout


def __getattr__(name: str) -> rl.Value:
    # The moving average only keeps copies of the parameters.
    is_network = (name.endswith("Model") and name != "EMAModel") or name.startswith("Autoencoder")
    return _LibraryModel if is_network else rl.unseen()
