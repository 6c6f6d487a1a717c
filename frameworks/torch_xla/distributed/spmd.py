import ranklint as rl

from ..runtime import use_spmd


def mark_sharding(t: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    use_spmd()
    return t


def Mesh(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    use_spmd()
    return rl.derive()


HybridMesh = Mesh
