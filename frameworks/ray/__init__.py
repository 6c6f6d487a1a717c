import ranklint as rl


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
