import _tuples
import ranklint as rl

NamedTuple = _tuples.NamedTuple


def cast(kind: rl.Value, value: rl.Value) -> rl.Value:
    return value
