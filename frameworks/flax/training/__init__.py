import ranklint as rl


class common_utils:
    shard = staticmethod(rl.first)


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
