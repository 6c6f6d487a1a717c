"""The mixin that gives a network `from_pretrained`. The rest of `huggingface_hub` counts as unseen."""

import ranklint as rl

from . import huggingface_hub as _self

hub_mixin = _self
_UNSEEN = rl.unseen()


class PyTorchModelHubMixin:
    @classmethod
    def from_pretrained(cls: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if hasattr(cls, "_from_pretrained"):
            return cls._from_pretrained(**rl.setting())
        model = cls(**rl.setting())
        rl.load(model, how="loaded")
        rl.set_mode(model, when=False, how="loaded")
        return model

    def save_pretrained(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.state("saves", self)

    push_to_hub = save_pretrained


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
