import ranklint as rl

from ..runtime import use_spmd


def mark_sharding(tensor, *args, **kwargs):
    use_spmd()
    return tensor


def Mesh(*args, **kwargs):
    use_spmd()
    return rl.derive()


HybridMesh = Mesh
