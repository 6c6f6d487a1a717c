"""Orbax. Every process must take part in a save, which holds barriers; all else counts as unseen."""

import jax
import ranklint as rl

from . import orbax as _self

checkpoint = _self
_UNSEEN = rl.unseen()


class CheckpointManagerOptions:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._picks_processes = "multiprocessing_options" in kwargs

    def __getattr__(self, name: str) -> rl.Value:
        return rl.setting()


class Checkpointer:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        options = kwargs.get("options", args[2] if len(args) > 2 else None)
        has_plain_options = rl.is_seen(options) and (options is None or not options._picks_processes)
        self._is_for_all = has_plain_options and "multiprocessing_options" not in kwargs

    def __enter__(self) -> rl.Value:
        return self

    def save(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if self._is_for_all:
            rl.collective(None, how="save of Orbax, which holds a barrier")
        if self._is_for_all and jax._Program.has_hosts:
            rl.save(None, amount=self._folder(args, kwargs), how="sharded")
        return rl.derive()

    def _folder(self, args: rl.Value, kwargs: rl.Value) -> rl.Value:
        return args[0] if args else kwargs.get("directory")

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class CheckpointManager(Checkpointer):
    def __init__(self, directory: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(directory, *args, **kwargs)
        self.directory = directory

    def _folder(self, args: rl.Value, kwargs: rl.Value) -> rl.Value:
        return self.directory


AsyncCheckpointer = PyTreeCheckpointer = StandardCheckpointer = Checkpointer


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
