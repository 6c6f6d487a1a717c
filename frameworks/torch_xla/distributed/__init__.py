import ranklint as rl


def __getattr__(name):
    return rl.unseen()
