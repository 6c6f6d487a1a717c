import random as _random

import ranklint as rl

isnan = isinf = isfinite = rl.verdict
float32 = float64 = rl.to_float


def sqrt(number: rl.Value) -> rl.Value:
    return number**0.5


def zeros(shape: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.sized(rl.derive(shape), shape)


ones = zeros


def linspace(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.sized(rl.derive(args, kwargs), 2)


arange = linspace


_Random: rl.Value = _random.Random


class _Generator(_Random):
    def rand(self, *sizes: rl.Value) -> rl.Value:
        return rl.sized(self.random(), sizes)

    randn = rand

    def randint(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.derive(self.random(*args, **kwargs), rl.sample(None, amount=self._source))

    def normal(self, loc: rl.Value = 0.0, scale: rl.Value = 1.0, size: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        return rl.sized(self.random(loc, scale), size)

    uniform = normal

    def standard_normal(self, size: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.sized(self.random(), size)


class random:
    RandomState = default_rng = _Generator
    _shared: rl.Value = _Generator()
    seed = staticmethod(_shared.seed)
    shuffle = staticmethod(_shared.shuffle)
    permutation = staticmethod(_shared.permutation)
    random = staticmethod(_shared.random)
    randint = staticmethod(_shared.randint)
    rand = randn = staticmethod(_shared.rand)
    normal = uniform = staticmethod(_shared.normal)
    standard_normal = staticmethod(_shared.standard_normal)
