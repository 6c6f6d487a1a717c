from tomllib import loads

import ranklint as rl


def load(f: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return loads(rl.file_at(f))
