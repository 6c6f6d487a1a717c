"""The perceptual loss of `lpips`. It starts in eval mode, and has dropout that an owner's `train()` turns on."""

import ranklint as rl
from torch.nn.module import UnseenNetwork

from . import lpips as _self

lpips = _self
_UNSEEN = rl.unseen()


class LPIPS(UnseenNetwork):
    def __init__(
        self,
        pretrained: rl.Value = True,
        *args: rl.Value,
        use_dropout: rl.Value = True,
        eval_mode: rl.Value = True,
        **kwargs: rl.Value,
    ) -> None:
        self._uses_mode = use_dropout and kwargs.get("lpips", True)
        if pretrained:
            rl.load(self)
        if eval_mode:
            rl.set_mode(self, when=False)

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        # As a metric, it is not the network that is validated.
        is_a_metric = not rl.recording() and not rl.in_forward()
        return rl.derive(args, kwargs) if is_a_metric else super().__call__(*args, **kwargs)

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.samples(args, kwargs)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
