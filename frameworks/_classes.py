"""Tests of a value's class."""

import ranklint as rl


def _is_a(value: rl.Value, kind: rl.Value) -> rl.Value:
    """Unlike `isinstance`, it is false of a value that we cannot see, and so opens no second path."""
    return rl.is_seen(value) and isinstance(value, kind)
