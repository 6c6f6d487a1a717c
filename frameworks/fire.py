import ranklint as rl


def Fire(component: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """The command line fills the function's parameters."""
    if rl.is_seen(component) and callable(component):
        return component(**rl.with_defaults({}))
    return rl.unseen(component)
