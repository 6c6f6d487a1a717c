"""What the ways to start a backward pass have in common."""

import ranklint as rl


class Hooked:
    """An engine may hook into the output of its forward pass, and so change what a plain `loss.backward()` does."""

    engine: rl.Value = None


def as_engine_takes(loss: rl.Value) -> rl.Value:
    return loss if Hooked.engine is None else Hooked.engine._take(loss)


def note_constant(loss: rl.Value) -> None:
    """A backward pass from a constant fires none of the hooks that reduce the gradients."""
    if rl.is_leaf(loss):
        rl.hazard(None, how="constant")
