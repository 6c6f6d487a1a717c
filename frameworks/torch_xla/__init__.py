"""PyTorch/XLA."""

import ranklint as rl

from .distributed.xla_multiprocessing import spawn


def launch(
    fn: rl.Value, args: rl.Value = (), start_method: rl.Value = "spawn", debug_single_process: rl.Value = False
) -> None:
    spawn(fn, args, nprocs=1 if debug_single_process else None)


def compile(f: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.first if f is None else f


experimental = rl.unseen()
