import ranklint as rl


def isclass(object: rl.Value) -> rl.Value:
    return isinstance(object, type)
