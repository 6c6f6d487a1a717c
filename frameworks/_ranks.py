"""This process's ranks, which every framework asks for in its own words."""

import ranklint as rl

GLOBAL = rl.new_rank(within="job")
LOCAL = rl.new_rank(within="machine")


class Sharding:
    is_by_fsdp = False  # so no parameter is one of ZeRO's
    splits_gradients: rl.Value = False  # as FSDP 1 does


def picks_device(device: rl.Value, made: rl.Value = None) -> None:
    """The program names a device: by its number, or in a text such as `f"cuda:{rank}"`.

    `made` is the object that stands for it, where the call only makes one.
    """
    if rl.has_rank(device):
        rl.identify(made, amount=rl.filling(device), how="device")


def meets_at(address: rl.Value) -> None:
    if rl.holds_text(address, "localhost|127.0.0."):
        rl.identify(None, how="one machine")


def looks_for(path: rl.Value) -> rl.Value:
    found = rl.derive(path)
    rl.file(None, amount=path, when=found, how="ask")
    return found


def on_first_rank(function: rl.Value) -> rl.Value:
    def guarded(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return function(*args, **kwargs) if GLOBAL == 0 else None

    return guarded


def exchange(name: str) -> rl.Value:
    """A library's own function for the collective of this name."""

    def exchanged(data: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.collective(kwargs.get("group"), how=name)
        return rl.agreed(rl.unseen(data))

    return exchanged
