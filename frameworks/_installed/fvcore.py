"""fvcore's registry and checkpoints, which detectron2 and its descendants use. The rest counts as unseen."""

import ranklint as rl
import torch

from . import fvcore as _self

common = registry = checkpoint = _self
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


class Checkpointer:
    """It saves and restores the model, and of all else only what it has been given by name."""

    def __init__(
        self, model: rl.Value, save_dir: rl.Value = "", *, save_to_disk: rl.Value = True, **checkpointables: rl.Value
    ) -> None:
        self.model = model
        self.save_dir = save_dir
        self.save_to_disk = save_to_disk
        self.checkpointables = checkpointables

    def add_checkpointable(self, key: rl.Value, checkpointable: rl.Value) -> None:
        self.checkpointables[key] = checkpointable

    def save(self, name: rl.Value, **kwargs: rl.Value) -> None:
        if self.save_to_disk:
            states = [part.state_dict() for part in (self.model, *self.checkpointables.values())]
            torch.save([states, kwargs], rl.text(self.save_dir, "/", name, ".pth"))

    def load(self, path: rl.Value, checkpointables: rl.Value = None) -> rl.Value:
        stored = torch.load(path)
        self.model.load_state_dict(stored["model"])
        for key, part in self.checkpointables.items():
            if checkpointables is None or key in checkpointables:
                part.load_state_dict(stored[key])
        return stored

    def resume_or_load(self, path: rl.Value, *, resume: rl.Value = True) -> rl.Value:
        return self.load(path, None if resume else [])

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class PeriodicCheckpointer:
    def __init__(self, checkpointer: rl.Value, period: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.checkpointer = checkpointer
        self.period = period

    def step(self, iteration: rl.Value, **kwargs: rl.Value) -> None:
        if (iteration + 1) % self.period == 0:
            self.checkpointer.save(rl.text("model_", iteration), iteration=iteration, **kwargs)

    def save(self, name: rl.Value, **kwargs: rl.Value) -> None:
        self.checkpointer.save(name, **kwargs)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
