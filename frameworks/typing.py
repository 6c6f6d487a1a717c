import ranklint as rl


def cast(kind: rl.Value, value: rl.Value) -> rl.Value:
    return value
