import ranklint as rl


def load(fp: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.loaded(fp, "json")


loads = load
