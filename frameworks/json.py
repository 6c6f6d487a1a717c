import ranklint as rl


def load(*args, **kwargs):
    return rl.setting()


loads = load
