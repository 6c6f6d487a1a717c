import time

import ranklint as rl


class datetime:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    @staticmethod
    def now(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return time.time()

    utcnow = today = now
