import ranklint as rl


def load(stream: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.loaded(stream, "yaml")


safe_load = full_load = unsafe_load = load
