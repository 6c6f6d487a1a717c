"""An identifier is another one in each process."""

import ranklint as rl


def __getattr__(name: str) -> rl.Value:
    return rl.derive(rl.entropy())
