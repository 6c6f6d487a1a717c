import ranklint as rl

# The interpreter runs a generator that stands in a `with` statement.
contextmanager = rl.first


class nullcontext:
    def __init__(self, enter_result: rl.Value = None) -> None:
        self._result = enter_result

    def __enter__(self) -> rl.Value:
        return self._result


class ExitStack:
    def __init__(self) -> None:
        self._entered: list[rl.Value] = []

    def __enter__(self) -> rl.Value:
        return self

    def enter_context(self, manager: rl.Value) -> rl.Value:
        if not (rl.is_seen(manager) and hasattr(manager, "__exit__")):
            return rl.unseen(manager)
        self._entered.append(manager)
        return manager.__enter__()

    def __exit__(self, *exception: rl.Value) -> None:
        for manager in self._entered:
            manager.__exit__(None, None, None)
