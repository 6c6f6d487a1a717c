import builtins

import ranklint as rl

# The interpreter runs a generator that stands in a `with` statement.
contextmanager = asynccontextmanager = rl.first


class AbstractContextManager:
    def __enter__(self) -> rl.Value:
        return self

    def __exit__(self, *exception: rl.Value) -> None:
        pass


class ContextDecorator:
    def __call__(self, func: rl.Value) -> rl.Value:
        return builtins._run_within(self, func)  # type: ignore[attr-defined]


class nullcontext(AbstractContextManager):
    def __init__(self, enter_result: rl.Value = None) -> None:
        self._result = enter_result

    def __enter__(self) -> rl.Value:
        return self._result


class closing(nullcontext):
    def __exit__(self, *exception: rl.Value) -> None:
        self._result.close()


class ExitStack(AbstractContextManager):
    def __init__(self) -> None:
        self._callbacks: list[rl.Value] = []

    def callback(self, callback: rl.Value, /, *args: rl.Value, **kwds: rl.Value) -> rl.Value:
        self._callbacks.append(lambda: callback(*args, **kwds))
        return callback

    def push(self, exit: rl.Value) -> rl.Value:
        self.callback(getattr(exit, "__exit__", exit), None, None, None)
        return exit

    def enter_context(self, cm: rl.Value) -> rl.Value:
        # A generator cannot be run in two halves.
        if not (rl.is_seen(cm) and hasattr(cm, "__exit__")):
            return rl.unseen(cm)
        entered = cm.__enter__()
        self.push(cm)
        return entered

    def pop_all(self) -> rl.Value:
        heir = ExitStack()
        heir._callbacks, self._callbacks = self._callbacks, []
        return heir

    def close(self) -> None:
        for callback in reversed(self.pop_all()._callbacks):
            callback()

    def __exit__(self, *exception: rl.Value) -> None:
        self.close()
