import ranklint as rl


def checkpoint(
    function: rl.Value,
    *args: rl.Value,
    use_reentrant: rl.Value = None,
    preserve_rng_state: rl.Value = True,
    **kwargs: rl.Value,
) -> rl.Value:
    return function(*args, **kwargs)
