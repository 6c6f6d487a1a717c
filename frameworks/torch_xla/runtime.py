import ranklint as rl

_ORDINAL = rl.new_rank()


def world_size() -> rl.Value:
    rl.world(None, how="xla")
    return rl.world_size()


def global_ordinal() -> rl.Value:
    return _ORDINAL


local_ordinal = global_ordinal


def use_spmd(*args: rl.Value, **kwargs: rl.Value) -> None:
    """One program drives all the devices, and the compiler adds the reductions."""
    rl.wrap(None, how="spmd")
