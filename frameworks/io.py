import ranklint as rl


def BytesIO(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """Like a temporary file, it is each process's own."""
    return rl.derive(rl.entropy(), args)
