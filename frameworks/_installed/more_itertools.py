"""As in `itertools.batched`, one item stands for its group."""

import itertools

import ranklint as rl

_UNSEEN = rl.unseen()


def chunked(iterable: rl.Value, n: rl.Value, strict: rl.Value = False) -> rl.Value:
    return itertools.batched(iterable, n)  # type: ignore[attr-defined]


batched = ichunked = chunked


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
