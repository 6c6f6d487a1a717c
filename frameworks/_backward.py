"""An engine may hook into the output of its forward pass, and so change what a plain `loss.backward()` does."""

import ranklint as rl


class Hooked:
    engine: rl.Value = None


def as_engine_takes(loss: rl.Value) -> rl.Value:
    return loss if Hooked.engine is None else Hooked.engine._take(loss)
