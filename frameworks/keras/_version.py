"""Which Keras runs: the settings may say, and some programs only work with Keras 2."""

import ranklint as rl


class Keras:
    is_legacy = False


def version() -> rl.Value:
    """100 * major + minor, or None."""
    return 200 if Keras.is_legacy else rl.version("keras")
