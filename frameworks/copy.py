import dataclasses

import ranklint as rl

replace = dataclasses.replace


def deepcopy(original: rl.Value, memo: rl.Value = None) -> rl.Value:
    duplicate = rl.clone(original)
    if rl.is_tracked(original) and not rl.is_training(original):
        rl.set_mode(duplicate, other=original, when=False, how="copied")
    if rl.is_tracked(original) or (rl.is_closed(original) and hasattr(original, "_mode_word")):
        rl.cast(duplicate, other=original, how="copied")
    return duplicate


def copy(original: rl.Value) -> rl.Value:
    # A shallow copy shares its parts, so what is done to either may reach both.
    return rl.clone(original) if isinstance(original, (list, dict)) else rl.unseen(original)
