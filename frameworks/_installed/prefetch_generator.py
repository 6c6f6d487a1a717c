import ranklint as rl


def BackgroundGenerator(generator: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return iter(generator)
