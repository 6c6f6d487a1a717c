import ranklint as rl

from . import multiprocessing as _self


def spawn(fn, args=(), nprocs=1, *others, **options):
    rl.load(None, how="inherited")
    fn(rl.new_rank(), *args)


start_processes = spawn


class Process:
    def __init__(self, group=None, target=None, name=None, args=(), kwargs=None, **options):
        self._run = lambda: target(*args, **(kwargs or {}))

    def start(self):
        rl.load(None, how="inherited")
        self._run()


def get_context(method=None):
    return _self
