import _tuples
import ranklint as rl

NamedTuple = _tuples.NamedTuple


def cast(kind: rl.Value, value: rl.Value) -> rl.Value:
    return value


class TypedDict:
    @classmethod
    def _class_call(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return dict(*args, **kwargs)
