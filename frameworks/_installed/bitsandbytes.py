"""The Adam optimizers of `bitsandbytes`, whose moments only take less memory. All else counts as unseen."""

import ranklint as rl
from torch.optim import Adam, AdamW

from . import bitsandbytes as _self

optim = adam = adamw = _self
_UNSEEN = rl.unseen()


class Adam8bit(Adam):
    pass


class AdamW8bit(AdamW):
    pass


class PagedAdam8bit(Adam):
    pass


class PagedAdamW8bit(AdamW):
    pass


Adam32bit = PagedAdam = PagedAdam32bit = Adam
AdamW32bit = PagedAdamW = PagedAdamW32bit = AdamW


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
