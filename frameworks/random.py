"""Generators of random numbers. What matters is whether ranks, or epochs, draw the same ones."""

import ranklint as rl


class Random:
    def __init__(self, seed: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.seed(seed)

    def seed(self, seed: rl.Value = None) -> rl.Value:
        # A setting might be None as well, but it is there to be given.
        is_missing = rl.known(seed) and seed is None
        self._state = rl.counter() if is_missing else seed
        self._source = rl.entropy() if is_missing else seed
        return self

    def _use(self, items: rl.Value, how: rl.Value) -> rl.Value:
        # A sampler is anything with a `set_epoch`.
        sampler = rl.enclosing("set_epoch")
        # One that then keeps each sample by chance gives new batches from the same order.
        if sampler is not None and not rl.mentions(sampler, ".rand(|bernoulli("):
            rl.shuffle(sampler, other=items, amount=self._state, how=how)
        # Equal states have equal successors, which `state + 1`, a counter, would not.
        self._state = 1 + self._state
        return rl.permute(None, amount=self._source)

    def shuffle(self, items: rl.Value) -> None:
        rl.mark(items, self._use(items, "in place"))

    def permutation(self, items: rl.Value) -> rl.Value:
        return rl.mark(rl.derive(), self._use(None, ""))

    def random(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.derive(args, kwargs, rl.coin_of(self._source))

    def randint(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.derive(args, kwargs, rl.chance_of(self._source), rl.sample(None, amount=self._source))

    randrange = getrandbits = integers = randint


_shared = Random()
seed = _shared.seed
shuffle = _shared.shuffle
random = _shared.random
randint = randrange = getrandbits = _shared.randint
