import ranklint as rl

from .. import _mapped, _shard_map_kind


def shard_map(
    f: rl.Value,
    mesh: rl.Value,
    in_specs: rl.Value,
    out_specs: rl.Value,
    check_rep: rl.Value = True,
    *args: rl.Value,
    **kwargs: rl.Value,
) -> rl.Value:
    # With the check on, what a gradient inside it holds has changed between releases.
    return _mapped(f, _shard_map_kind(mesh, in_specs, None if check_rep else False))
