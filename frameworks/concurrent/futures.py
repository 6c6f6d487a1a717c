"""A thread's work is taken to be done as soon as it is handed over."""

import ranklint as rl


class Future:
    def __init__(self, result: rl.Value = None) -> None:
        self._result = rl.unseen() if result is None else result

    def result(self, timeout: rl.Value = None) -> rl.Value:
        return self._result

    def set_result(self, result: rl.Value) -> None:
        self._result = result

    def add_done_callback(self, fn: rl.Value) -> None:
        fn(self)


class ThreadPoolExecutor:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def submit(self, fn: rl.Value, /, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return Future(rl.call_apart(lambda: fn(*args, **kwargs)))

    def map(self, fn: rl.Value, *iterables: rl.Value, **options: rl.Value) -> rl.Value:
        return [self.submit(fn, *items).result() for items in zip(*iterables, strict=False)]


class ProcessPoolExecutor(ThreadPoolExecutor):
    def submit(self, fn: rl.Value, /, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        """Another process works on copies, and is no rank."""
        return Future(rl.derive(args, kwargs, rl.unseen()))


def as_completed(fs: rl.Value, timeout: rl.Value = None) -> rl.Value:
    return fs


def wait(fs: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return fs, rl.derive()
