import _groups
import ranklint as rl


class DeviceMesh:
    def __init__(self, device_type: rl.Value, mesh: rl.Value = None, **kwargs: rl.Value) -> None:
        self.device_type = device_type
        self.mesh = self.ndim = rl.derive(rl.world_size())
        self.mesh_dim_names = kwargs.get("mesh_dim_names")
        self._parts: rl.Value = {}
        self._group = _groups.Group()

    @property
    def _as_group(self) -> rl.Value:
        return self._group._as_group

    def _along(self, group: rl.Value) -> rl.Value:
        part = DeviceMesh(self.device_type)
        part._group = group
        return part

    def __getitem__(self, name: rl.Value) -> rl.Value:
        if not rl.known(name):
            return self._along(_groups.Group())
        if name not in self._parts:
            self._parts[name] = self._along(_groups.Group(name))
        return self._parts[name]

    def get_group(self, mesh_dim: rl.Value = None) -> rl.Value:
        if mesh_dim is None or _groups.is_world(self._group):
            return self._group
        return self[mesh_dim]._group

    def size(self, mesh_dim: rl.Value = None) -> rl.Value:
        return _groups.size_of(self.get_group(mesh_dim))

    def get_local_rank(self, mesh_dim: rl.Value = None) -> rl.Value:
        return _groups.rank_in(self.get_group(mesh_dim))

    def get_rank(self) -> rl.Value:
        return _groups.rank_in(None)

    def get_coordinate(self) -> rl.Value:
        return rl.derive(self.get_rank())

    def _flatten(self, mesh_dim_name: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        return self[mesh_dim_name]

    def _unflatten(self, dim: rl.Value, sizes: rl.Value, mesh_dim_names: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return DeviceMesh(self.device_type, mesh_dim_names=mesh_dim_names)

    @staticmethod
    def from_group(group: rl.Value, device_type: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return DeviceMesh(device_type)._along(group)


def init_device_mesh(
    device_type: rl.Value, mesh_shape: rl.Value, *, mesh_dim_names: rl.Value = None, **kwargs: rl.Value
) -> rl.Value:
    rl.world(None)
    mesh = DeviceMesh(device_type, mesh_dim_names=mesh_dim_names)
    if not (rl.is_seen(mesh_shape) and rl.known(len(mesh_shape))):
        return mesh
    if rl.is_seen(mesh_dim_names) and mesh_dim_names:
        for name, size in zip(mesh_dim_names, mesh_shape, strict=False):
            mesh._parts[name] = mesh._along(_groups.Group(name, size))
            if len(mesh_shape) == 1:
                mesh._group = mesh._parts[name]._group
    elif len(mesh_shape) == 1:
        mesh._group = _groups.WORLD
    return mesh
