import ranklint as rl

proxy = rl.first


def ref(target: rl.Value, callback: rl.Value = None) -> rl.Value:
    return lambda: target


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
