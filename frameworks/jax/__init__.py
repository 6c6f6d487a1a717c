"""JAX. Its gradients are values, so they are modelled as copies that count once an update uses them.

`pmap` leaves each device its own gradients. `shard_map` sums those of replicated parameters unless `check_vma` is off.
A sharded `jit` is one program on one global batch, so nothing about ranks applies to it.
"""

import _groups
import _ranks
import ranklint as rl

import jax as _self

from .random import _Keys, _splits_no_key, _with_copied_keys

tree_util = tree = sharding = _self
device_put = device_get = block_until_ready = rl.first
_LOCAL_DEVICES = rl.new_world_size(within="machine")


class _Program:
    # How the running function is mapped over devices: "apart", "summed", "unknown", or "sliced" again by a `vmap`.
    mapped: rl.Value = None
    axes: rl.Value = None  # of its mesh, where that has several
    inner_axis: rl.Value = None  # of a `vmap` within that
    differentiating = False
    is_ensemble = False  # each device has drawn weights of its own
    has_hosts = False
    has_modules = False  # of NNX
    works_on_copies = False  # within `jit`, which unlike NNX's own hands its function copies of the modules
    updates: rl.Value = None  # what the last step of an optimizer gave
    parameters: rl.Value = None  # what the last gradient was taken for


class distributed:
    @staticmethod
    def initialize(*args: rl.Value, **kwargs: rl.Value) -> None:
        _Program.has_hosts = True
        rl.world(None, how="hosts")


def device_count(backend: rl.Value = None) -> rl.Value:
    return rl.world_size()


def local_device_count(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """It is W on one host. A program for several multiplies it by their number, which hides W again."""
    return _LOCAL_DEVICES


def process_count(backend: rl.Value = None) -> rl.Value:
    _Program.has_hosts = True
    rl.state("hosts", True)
    return rl.derive(rl.world_size())


def process_index(backend: rl.Value = None) -> rl.Value:
    _Program.has_hosts = True
    rl.state("hosts", True)
    return _ranks.GLOBAL


host_count = process_count
host_id = process_index


def jit(fun: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    if fun is None:
        return rl.first
    if not _Program.has_modules:
        return fun

    def compiled(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        outer, _Program.works_on_copies = _Program.works_on_copies, True
        result = fun(*args, **kwargs)
        _Program.works_on_copies = outer
        return result

    return compiled


checkpoint = remat = named_call = jit


def vmap(fun: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    axis = kwargs.get("axis_name")

    def mapped(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if axis is not None and rl.known(axis) and _Program.mapped == "apart" and not _Program.differentiating:
            # Each slice along a named axis has gradients of its own, as a device has.
            _Program.inner_axis = axis
            result = fun(*args, **kwargs)
            _Program.inner_axis = None
            return result
        # What is a mean over one sample inside is one value for each sample outside.
        if _Program.differentiating:
            return rl.unknown_reduction(fun(*args, **kwargs))
        # The slices may be runs of their own, or samples whose gradients are combined later.
        outer = _Program.mapped
        _Program.mapped = None if outer is None else "sliced"
        result = fun(*args, **kwargs)
        _Program.mapped = outer
        return rl.unseen(result)

    return mapped


def _note_new_weights() -> None:
    if _Program.mapped not in (None, "sliced"):
        _Program.is_ensemble = True


def _own_part(argument: rl.Value) -> rl.Value:
    """A batch from unseen code is known by its name."""
    if rl.is_seen(argument) or not rl.has_unseen(argument) or not rl.follows(argument, "input"):
        return argument
    return rl.draw(argument, argument, how="unseen")


def _mapped(fun: rl.Value, how: rl.Value, axes: rl.Value = None, in_axes: rl.Value = 0) -> rl.Value:
    def run(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if not _Program.differentiating:
            rl.world(None, how="mapped")
        outer, outer_axes, _Program.axes = _Program.mapped, _Program.axes, axes
        _Program.mapped = "unknown" if _Program.differentiating or outer is not None else how
        _Keys.are_shared = _Keys.exist and outer is None and _splits_no_key((*args, kwargs), in_axes)
        result = fun(*[_own_part(argument) for argument in args], **kwargs)
        _Keys.are_shared = False
        if _Program.mapped == "apart" and rl.has_gradients(result) and _Program.updates is None:
            # The host gets those of all the devices.
            rl.reduce(None, how="other")
        _Program.mapped, _Program.axes = outer, outer_axes
        return result

    return run


def pmap(fun: rl.Value, axis_name: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
    return _mapped(fun, "apart", in_axes=kwargs.get("in_axes", 0))


def _group_along(axes: rl.Value, names: rl.Value) -> rl.Value:
    return _groups.along(axes, None, names if rl.is_seen(names) and isinstance(names, list) else (names,))


class _Shape:
    def __init__(self, axes: rl.Value) -> None:
        self._axes = axes

    def __getitem__(self, name: rl.Value) -> rl.Value:
        return rl.group_size(_group_along(self._axes, name))

    def __getattr__(self, name: str) -> rl.Value:
        return rl.derive(rl.world_size())


class Mesh:
    def __init__(self, devices: rl.Value, axis_names: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.devices = rl.derive(rl.world_size())
        self._is_flat = rl.is_seen(axis_names) and (isinstance(axis_names, str) or len(axis_names) == 1)
        self._axes = rl.mesh(axis_names, kwargs.get("_sizes"))
        self.shape = _Shape(self._axes)


def make_mesh(axis_shapes: rl.Value, axis_names: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return Mesh(None, axis_names, _sizes=axis_shapes)


class PartitionSpec:
    def __init__(self, *partitions: rl.Value, **kwargs: rl.Value) -> None:
        self._replicates = not partitions
        self._first = partitions[0] if len(partitions) == 1 else False


P = PartitionSpec


def _axes_of(mesh: rl.Value) -> rl.Value:
    has_data_axis = rl.is_seen(mesh) and isinstance(mesh, Mesh) and rl.lies_along(mesh._axes) == "data"
    return mesh._axes if has_data_axis else None


def _splits_by_data(axes: rl.Value, in_specs: rl.Value) -> rl.Value:
    """Whether the arguments are split along all the data axes, and in no other way."""
    splits = False
    for spec in in_specs if isinstance(in_specs, list) else ():
        if not (rl.is_seen(spec) and isinstance(spec, PartitionSpec)):
            return False
        if not spec._replicates and rl.lies_along(_group_along(axes, spec._first)) != "data":
            return False
        splits = splits or not spec._replicates
    return splits


def _shard_map_kind(mesh: rl.Value, in_specs: rl.Value, checks: rl.Value) -> rl.Value:
    first = in_specs[0] if rl.is_seen(in_specs) and isinstance(in_specs, list) and in_specs else in_specs
    if not (rl.is_seen(first) and isinstance(first, PartitionSpec) and first._replicates):
        return "unknown"
    is_flat = mesh is None or (rl.is_seen(mesh) and isinstance(mesh, Mesh) and mesh._is_flat)
    if not is_flat and not (rl.lies_along(_axes_of(mesh)) and _splits_by_data(_axes_of(mesh), in_specs)):
        return "unknown"
    return "unknown" if checks is None or not rl.known(checks) else "summed" if checks else "apart"


def shard_map(
    f: rl.Value = None,
    *,
    in_specs: rl.Value = None,
    mesh: rl.Value = None,
    check_vma: rl.Value = True,
    **kwargs: rl.Value,
) -> rl.Value:
    how = _shard_map_kind(mesh, in_specs, check_vma)
    return (lambda later: _mapped(later, how, _axes_of(mesh))) if f is None else _mapped(f, how, _axes_of(mesh))


def _are_positions(positions: rl.Value, args: rl.Value) -> rl.Value:
    if not rl.known(len(positions)) or not positions or not all(rl.known(position) for position in positions):
        return False
    return all(position == 0 or (rl.known(len(args)) and position < len(args)) for position in positions)


def _is_a_module(value: rl.Value) -> rl.Value:
    """One of NNX, which is differentiated in the place of its weights."""
    return rl.is_seen(value) and rl.is_closed(value) and hasattr(value, "_around_call")


def value_and_grad(
    fun: rl.Value, argnums: rl.Value = 0, has_aux: rl.Value = False, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    is_several = rl.is_seen(argnums) and isinstance(argnums, list)
    positions = argnums if is_several else [argnums]

    def differentiated(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if _Program.differentiating or not args or not _are_positions(positions, args):
            return rl.unseen(args, kwargs), rl.unseen(args, kwargs)
        # An attack or a search differentiates for an input, and a slice's gradient is no device's.
        trains = _Program.mapped != "sliced" and (
            positions[0] == 0 or rl.is_named(args[positions[0]], "param|weight|model")
        )
        _Program.differentiating = True
        if trains:
            _Program.parameters = args[positions[0]]
        is_first = positions[0] == 0
        given = [rl.samples(), *args[1:]] if is_first and not _is_a_module(args[0]) else list(args)
        for position in positions[1:] if is_first else positions:
            given[position] = rl.samples()
        result = fun(*given, **kwargs)
        _Program.differentiating = False
        value = [rl.detach(result[0]), result[1]] if has_aux else rl.detach(result)
        if not trains:
            rl.backward(None, value, how="ask")
            return value, rl.unseen(value)
        rl.state("framework", "JAX")
        rl.backward(None, result[0] if has_aux else result)
        if _Program.mapped == "summed":
            rl.reduce(None, how="sum")
        elif _Program.mapped == "unknown":
            rl.reduce(None, how="other")
        elif _Program.mapped == "apart" and not _Program.is_ensemble:
            rl.reduce(None, how="expected")
        gradients = [rl.own_copy(rl.gradients_held_by(rl.derive())) for _ in positions]
        return value, gradients if is_several else gradients[0]

    return differentiated


def grad(
    fun: rl.Value, argnums: rl.Value = 0, has_aux: rl.Value = False, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    def differentiated(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        value, gradients = value_and_grad(fun, argnums, has_aux)(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return differentiated


def _step(optimizer: rl.Value, gradients: rl.Value, family: rl.Value = "") -> None:
    rl.write_back(gradients, to=optimizer)
    if rl.has_gradients(gradients):
        rl.step(optimizer, how=family)


def _updates_and_state(optimizer: rl.Value, gradients: rl.Value, family: rl.Value = "") -> rl.Value:
    _step(optimizer, gradients, family)
    _Program.updates = rl.derive()
    return _Program.updates, rl.derive()


_BY_HAND = rl.derive()


def tree_map(f: rl.Value, tree: rl.Value, *rest: rl.Value, **kwargs: rl.Value) -> rl.Value:
    if not rl.has_gradients((tree, rest)):
        holds_keys = rl.is_seen(tree) and isinstance(tree, (dict, list)) and rl.comes_from_a_key(tree)
        return tree if rl.is_seen(tree) and not rest and not holds_keys else rl.derive(rl.contents(tree), rest)
    if rl.has_gradients(tree) or not rl.is_same(tree, _Program.parameters):
        return f(rl.derive() if rl.is_seen(tree) else tree, *rest)
    _step(_BY_HAND, f(rl.derive(), *rest), "sgd")
    return tree


map = tree_multimap = tree_map


def _replicated(tree: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """Each host copies its own weights to its own devices."""
    weights = rl.contents(tree)
    # Weights from a file depend on the rank too, if its path does.
    if _Program.has_hosts and ((rl.has_rank(weights) and _Keys.differ_by_rank) or rl.has_entropy(weights)):
        rl.initialize(rl.derive(), amount=weights if rl.has_rank(weights) else None, how="replicated")
    return _with_copied_keys(tree) if _Keys.exist else tree


device_put_replicated = _replicated
