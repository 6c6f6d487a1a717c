import ranklint as rl

from . import multiprocessing as _self


def spawn(fn: rl.Value, args: rl.Value = (), nprocs: rl.Value = 1, *others: rl.Value, **options: rl.Value) -> None:
    rl.load(None, how="inherited")
    rl.identify(None, other=nprocs, how="spawn")
    rl.hand_to_ranks(args)
    fn(rl.new_rank(within="machine"), *args)


start_processes = spawn


class Process:
    _last_target = None

    def __init__(
        self,
        group: rl.Value = None,
        target: rl.Value = None,
        name: rl.Value = None,
        args: rl.Value = (),
        kwargs: rl.Value = None,
        **options: rl.Value,
    ) -> None:
        self._target = target
        self._run: rl.Value = lambda: target(*args, **(kwargs or {}))
        # A loop that starts processes gives each its number.
        if rl.is_seen(args) and args and rl.is_counter(args[0]):
            rl.declare_rank(args[0])

    def start(self) -> None:
        # Each process has its own copy of the arguments, so one stands for all.
        if not (rl.is_seen(self._target) and self._target is Process._last_target):
            Process._last_target = self._target
            rl.load(None, how="inherited")
            rl.identify(None, how="one machine")
            self._run()


def get_context(method: rl.Value = None) -> rl.Value:
    return _self
