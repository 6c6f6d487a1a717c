import ranklint as rl


def load(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.setting()


loads = load
