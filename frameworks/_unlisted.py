"""What a framework's object or module offers beyond its model: harmless if it is listed so, and else unseen."""

import ranklint as rl

_UNSEEN = rl.unseen()


def member(owner: rl.Value, name: str, harmless: str) -> rl.Value:
    """`harmless` has a space before and after each name."""
    return rl.member(owner if name.startswith("_") or " " + name + " " in harmless else _UNSEEN, name)
