"""fvcore's registry, which detectron2 and its descendants use. The rest counts as unseen."""

import ranklint as rl

from . import fvcore as _self

common = registry = _self
_UNSEEN = rl.unseen()
_TRAINERS = "ENGINE|RUNNER|SOLVER|TRAINER|engine|runner|solver|trainer"


class Registry:
    def __init__(self, name: rl.Value) -> None:
        # Whole networks would take the steps that the training needs.
        self._entries = rl.registry() if rl.holds_text(name, _TRAINERS) else rl.unseen()

    def _added(self, entry: rl.Value) -> rl.Value:
        self._entries[entry.__name__] = entry
        return entry

    def register(self, obj: rl.Value = None) -> rl.Value:
        return self._added if obj is None else self._added(obj)

    def get(self, name: rl.Value) -> rl.Value:
        return self._entries[name]


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
