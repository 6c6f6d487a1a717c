"""Its classes are filled as data classes are."""

import dataclasses

import ranklint as rl

define = frozen = mutable = dataclasses.dataclass
evolve = dataclasses.replace


def field(
    *,
    default: rl.Value = dataclasses.MISSING,
    factory: rl.Value = dataclasses.MISSING,
    init: rl.Value = True,
    kw_only: rl.Value = False,
    **options: rl.Value,
) -> rl.Value:
    # A decorated method may give the default.
    is_open = default is dataclasses.MISSING and factory is dataclasses.MISSING
    make: rl.Value = dataclasses.Field
    return make(default, rl.unseen if is_open else factory, init and not kw_only, False)


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
