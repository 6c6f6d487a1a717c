import ranklint as rl


def broadcast_one_to_all(in_tree: rl.Value, is_source: rl.Value = None) -> rl.Value:
    rl.collective(None, how="broadcast")
    rl.load(None, how="broadcast")
    return in_tree if rl.is_seen(in_tree) else rl.agreed(in_tree)


def sync_global_devices(name: rl.Value) -> None:
    rl.collective(None, how="barrier")


def process_allgather(in_tree: rl.Value, tiled: rl.Value = False) -> rl.Value:
    rl.collective(None, how="all_gather")
    return rl.agreed(rl.derive(in_tree, rl.world_size()))
