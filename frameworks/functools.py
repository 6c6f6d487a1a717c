import ranklint as rl

cached_property = property
update_wrapper = rl.first


def partial(function, *bound, **preset):
    def call(*args, **kwargs):
        return function(*bound, *args, **{**preset, **kwargs})

    return call


def reduce(function, items, *initial):
    return rl.unseen(items, *initial)
