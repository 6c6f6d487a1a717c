import random as _random

import ranklint as rl


def sqrt(number: rl.Value) -> rl.Value:
    return number**0.5


class random:
    RandomState = default_rng = _random.Random
    _shared: rl.Value = _random.Random()
    seed = staticmethod(_shared.seed)
    shuffle = staticmethod(_shared.shuffle)
    permutation = staticmethod(_shared.permutation)


isnan = isinf = isfinite = rl.verdict
float32 = float64 = rl.to_float
