import ranklint as rl

cached_property = property
update_wrapper = rl.first


def partial(function: rl.Value, *bound: rl.Value, **preset: rl.Value) -> rl.Value:
    def call(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return function(*bound, *args, **{**preset, **kwargs})

    return call


def reduce(function: rl.Value, items: rl.Value, *initial: rl.Value) -> rl.Value:
    return rl.unseen(items, *initial)
