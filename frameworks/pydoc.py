import ranklint as rl


def locate(path: rl.Value, forceload: rl.Value = 0) -> rl.Value:
    return rl.imported(path)
