import ranklint as rl

from . import utils as parametrizations

weight_norm = spectral_norm = rl.first
parameters_to_vector = rl.gather


def clip_grad_norm_(parameters: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive()
