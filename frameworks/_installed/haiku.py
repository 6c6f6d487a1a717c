"""Haiku's transformations and its keys. Its layers count as unseen."""

import jax
import ranklint as rl
from jax import random as _random

_UNSEEN = rl.unseen()


class PRNGSequence:
    def __init__(self, key_or_seed: rl.Value) -> None:
        self._key = _random.PRNGKey(key_or_seed) if rl.known(key_or_seed) else key_or_seed

    def __next__(self) -> rl.Value:
        self._key = _random.fold_in(self._key, 1)
        return _random.fold_in(self._key, 0)

    next = __next__

    def __iter__(self) -> rl.Value:
        while True:
            yield next(self)

    def __getattr__(self, name: str) -> rl.Value:
        return rl.unseen(self)


class _Running:
    keys: rl.Value = None  # of the transformed function that is being applied


def next_rng_key() -> rl.Value:
    return rl.unseen() if _Running.keys is None else next(_Running.keys)


def dropout(rng: rl.Value, rate: rl.Value, x: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return x if rl.known(rate) and not rate else _random._draw(rng, x)


class Module:
    def __init__(self, name: rl.Value = None) -> None:
        self.name = self.module_name = rl.setting()


class _Transformed:
    def __init__(self, f: rl.Value, has_state: bool, takes_key: bool = True) -> None:
        self._function = f
        self._has_state = has_state
        self._takes_key = takes_key

    def init(self, rng: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        jax._note_new_weights()
        weights = rl.derive(rl.chance_of(rng))
        return (weights, rl.derive()) if self._has_state else weights

    def apply(self, params: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if self._has_state:
            args = args if "state" in list(kwargs) else args[1:]
        key = kwargs.get("rng")
        if self._takes_key and "rng" not in list(kwargs):
            key, args = args[0], args[1:]
        options = {name: value for name, value in kwargs.items() if name not in ("rng", "state")}
        # A key that is handed in need not be used, so only the function itself can show a draw.
        outer, _Running.keys = _Running.keys, None if rl.known(key) else PRNGSequence(key)
        output = rl.forward(self, None, params, args, self._function(*args, **options))
        _Running.keys = outer
        output = output if rl.is_live(rl.derive(params)) else rl.derive(rl.detach(output))
        return (output, rl.derive()) if self._has_state else output

    def __iter__(self) -> rl.Value:
        return iter((self.init, self.apply))


def transform(f: rl.Value, *, apply_rng: rl.Value = True) -> rl.Value:
    return _Transformed(f, False)


def transform_with_state(f: rl.Value) -> rl.Value:
    return _Transformed(f, True)


def without_apply_rng(f: rl.Value) -> rl.Value:
    return _Transformed(f._function, f._has_state, False) if rl.is_closed(f) else rl.unseen(f)


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
