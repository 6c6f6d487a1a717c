import ranklint as rl


def BytesIO(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """It has no path that two ranks could share."""
    return rl.derive(rl.unseen(), args)
