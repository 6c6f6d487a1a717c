"""The models of Hugging Face's `diffusers`, as far as `from_pretrained` goes."""

import ranklint as rl
from transformers import PreTrainedModel


def __getattr__(name: str) -> rl.Value:
    return PreTrainedModel if name.endswith("Model") or name.startswith("Autoencoder") else rl.unseen()
