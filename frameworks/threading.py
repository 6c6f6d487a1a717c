"""A thread that fills a queue is taken to have done so when it starts. Any other is unseen code."""

import ranklint as rl

_UNSEEN = rl.unseen()


class Thread:
    _target: rl.Value = None

    def __init__(
        self,
        group: rl.Value = None,
        target: rl.Value = None,
        name: rl.Value = None,
        args: rl.Value = (),
        kwargs: rl.Value = None,
        *,
        daemon: rl.Value = None,
    ) -> None:
        self._target = target
        self._args = args
        self._kwargs = kwargs or {}

    def run(self) -> None:
        self._target(*self._args, **self._kwargs)

    def start(self) -> None:
        if rl.mentions(self if self._target is None else self._target, ".put("):
            rl.call_apart(self.run)
        else:
            rl.unseen(self)

    def is_alive(self) -> rl.Value:
        """Each rank's thread ends at a time of its own."""
        return rl.clock() < rl.setting()


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
