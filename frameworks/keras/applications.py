import ranklint as rl

from . import applications as _self
from .models import Model


class _Network(Model):
    _uses_mode = None

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__()
        self._make_variables()
        if kwargs.get("weights", True) is not None:
            rl.load(self)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.part(self, name)


def __getattr__(name: str) -> rl.Value:
    if name in ("preprocess_input", "decode_predictions"):
        return rl.derive()
    return _self if name == name.lower() else _Network
