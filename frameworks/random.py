"""Generators of random orders. An order matters to us inside a sampler, which is anything with a `set_epoch`."""

import ranklint as rl


class Random:
    def __init__(self, seed=None, *args, **kwargs):
        self.seed(seed)

    def seed(self, seed=None):
        self._state = rl.counter() if seed is None else seed
        return self

    def _use(self, items, how):
        sampler = rl.enclosing("set_epoch")
        if sampler is not None:
            rl.shuffle(sampler, other=items, amount=self._state, how=how)
        self._state = rl.counter()

    def shuffle(self, items):
        self._use(items, "in place")

    def permutation(self, items):
        self._use(None, "")
        return rl.derive()


_shared = Random()
seed = _shared.seed
shuffle = _shared.shuffle
