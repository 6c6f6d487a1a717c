"""Generators of random orders. An order matters to us inside a sampler, which is anything with a `set_epoch`."""

import ranklint as rl


class Random:
    def __init__(self, seed: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.seed(seed)

    def seed(self, seed: rl.Value = None) -> rl.Value:
        self._state = rl.counter() if seed is None else seed
        return self

    def _use(self, items: rl.Value, how: rl.Value) -> None:
        sampler = rl.enclosing("set_epoch")
        if sampler is not None:
            rl.shuffle(sampler, other=items, amount=self._state, how=how)
        self._state = rl.counter()

    def shuffle(self, items: rl.Value) -> None:
        self._use(items, "in place")

    def permutation(self, items: rl.Value) -> rl.Value:
        self._use(None, "")
        return rl.derive()


_shared = Random()
seed = _shared.seed
shuffle = _shared.shuffle
