import _groups
import ranklint as rl


def _is_exact_list(items: rl.Value) -> rl.Value:
    return rl.is_seen(items) and isinstance(items, list) and rl.known(len(items))


class DeviceMesh:
    def __init__(self, device_type: rl.Value, mesh: rl.Value = None, **kwargs: rl.Value) -> None:
        self.device_type = device_type
        self.mesh = self.ndim = self.shape = rl.derive(rl.world_size())
        self.mesh_dim_names: rl.Value = kwargs.get("mesh_dim_names")
        # A mesh and its slices share these two.
        self._parts: rl.Value = {}
        self._axes: rl.Value = None
        # Which of several dimensions a collective uses is its own matter, so their group lies along none.
        self._group = _groups.Group()

    @property
    def _as_group(self) -> rl.Value:
        return self._group._as_group

    def _along(self, group: rl.Value, names: rl.Value = None) -> rl.Value:
        part = DeviceMesh(self.device_type, mesh_dim_names=names)
        part._group, part._parts, part._axes = group, self._parts, self._axes
        return rl.lay_along(part, self._axes, names)

    def __getitem__(self, name: rl.Value) -> rl.Value:
        if _is_exact_list(name):
            return self[name[0]] if len(name) == 1 else self._along(_groups.Group(), name)
        if not rl.known(name):
            return self._along(_groups.Group())
        if name not in self._parts:
            self._parts[name] = self._along(_groups.Group(name))
        return self._parts[name]

    def get_group(self, mesh_dim: rl.Value = None) -> rl.Value:
        if mesh_dim is None or _groups.is_world(self._group):
            return self._group
        if rl.known(mesh_dim) and isinstance(mesh_dim, int) and _is_exact_list(self.mesh_dim_names):
            return self._group if len(self.mesh_dim_names) == 1 else self[self.mesh_dim_names[mesh_dim]]._group
        return self[mesh_dim]._group

    def size(self, mesh_dim: rl.Value = None) -> rl.Value:
        if mesh_dim is None and rl.lies_along(self._group) is None and rl.lies_along(self) is not None:
            return rl.group_size(self)
        return _groups.size_of(self.get_group(mesh_dim))

    def get_local_rank(self, mesh_dim: rl.Value = None) -> rl.Value:
        return _groups.rank_in(self.get_group(mesh_dim))

    def get_rank(self) -> rl.Value:
        return _groups.rank_in(None)

    def get_coordinate(self) -> rl.Value:
        if rl.lies_along(self) is None or not _is_exact_list(self.mesh_dim_names):
            return rl.derive(self.get_rank())
        return [self.get_local_rank(name) for name in self.mesh_dim_names]

    def _flatten(self, mesh_dim_name: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        if rl.lies_along(self) is None or not rl.known(mesh_dim_name):
            return self[mesh_dim_name]
        group = _groups.along(self._axes, mesh_dim_name, self.mesh_dim_names)
        flat = self._parts[mesh_dim_name] = self._along(group, self.mesh_dim_names)
        flat.mesh_dim_names = (mesh_dim_name,)
        return flat

    def _unflatten(self, dim: rl.Value, sizes: rl.Value, mesh_dim_names: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return DeviceMesh(self.device_type, mesh_dim_names=mesh_dim_names)

    @staticmethod
    def from_group(group: rl.Value, device_type: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return DeviceMesh(device_type)._along(group)


def _group_of(mesh: rl.Value) -> rl.Value:
    """Many functions take a mesh of one dimension for its group."""
    return mesh._group if rl.is_seen(mesh) and isinstance(mesh, DeviceMesh) else mesh


def init_device_mesh(
    device_type: rl.Value, mesh_shape: rl.Value, *, mesh_dim_names: rl.Value = None, **kwargs: rl.Value
) -> rl.Value:
    rl.world(None)
    mesh = DeviceMesh(device_type, mesh_dim_names=mesh_dim_names)
    if not (rl.is_seen(mesh_shape) and rl.known(len(mesh_shape))):
        return mesh
    if rl.is_seen(mesh_dim_names) and mesh_dim_names:
        mesh._axes = rl.mesh(mesh_dim_names, mesh_shape)
        rl.lay_along(mesh, mesh._axes, mesh_dim_names)
        for name, size in zip(mesh_dim_names, mesh_shape, strict=False):
            mesh._parts[name] = mesh._along(_groups.along(mesh._axes, name, (name,), size), (name,))
            if len(mesh_shape) == 1:
                mesh._group = mesh._parts[name]._group
    elif len(mesh_shape) == 1:
        mesh._group = _groups.WORLD
    return mesh
