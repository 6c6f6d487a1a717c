"""PyTorch/XLA."""

import ranklint as rl

from .distributed.xla_multiprocessing import spawn


def launch(fn, args=(), start_method="spawn", debug_single_process=False):
    spawn(fn, args, nprocs=1 if debug_single_process else None)


def compile(f=None, **kwargs):
    return rl.first if f is None else f


experimental = rl.unseen()
