import ranklint as rl

_COMMANDS = ("train", "fit", "run", "main")


def Fire(component: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """The command line fills the function's parameters. Among several commands, it picks the one that trains."""
    if not rl.is_seen(component):
        return rl.unseen(component)
    for name in _COMMANDS:
        if isinstance(component, dict):
            if name in component:
                return Fire(component[name])
        elif rl.is_closed(component) and hasattr(component, name):
            return Fire(getattr(component, name))
    if not callable(component):
        return rl.unseen(component)
    result = component(**rl.with_defaults({}))
    is_group = rl.is_closed(result) and type(result) is component
    return Fire(result) if is_group else result
