import ranklint as rl

from . import multiprocessing as _self


def spawn(fn: rl.Value, args: rl.Value = (), nprocs: rl.Value = 1, *others: rl.Value, **options: rl.Value) -> None:
    rl.load(None, how="inherited")
    fn(rl.new_rank(), *args)


start_processes = spawn


class Process:
    def __init__(
        self,
        group: rl.Value = None,
        target: rl.Value = None,
        name: rl.Value = None,
        args: rl.Value = (),
        kwargs: rl.Value = None,
        **options: rl.Value,
    ) -> None:
        self._run: rl.Value = lambda: target(*args, **(kwargs or {}))

    def start(self) -> None:
        rl.load(None, how="inherited")
        self._run()


def get_context(method: rl.Value = None) -> rl.Value:
    return _self
