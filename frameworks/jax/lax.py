import _groups
import _ranks
import ranklint as rl

from . import _group_along, _Program

stop_gradient = rl.detach
with_sharding_constraint = rl.first


class _Axes:
    first: rl.Value = None


def _is_only_axis(axis_name: rl.Value) -> rl.Value:
    """With a second axis, some devices hold parts of the model and not of the batch."""
    if _Axes.first is None:
        _Axes.first = axis_name
    return _Program.mapped != "unknown" and not (rl.known(axis_name) and axis_name != _Axes.first)


def _replicas_along(axis_name: rl.Value) -> rl.Value:
    """Whether the devices along it have the same weights and different data, and how many they are."""
    if rl.lies_along(_Program.axes) is None:
        return _is_only_axis(axis_name), rl.world_size()
    group = _group_along(_Program.axes, axis_name)
    return _Program.mapped != "unknown" and _groups.has_only_replicas(group), rl.group_size(group)


def axis_index(axis_name: rl.Value) -> rl.Value:
    return rl.derive(_ranks.GLOBAL)


def axis_size(axis_name: rl.Value) -> rl.Value:
    return psum(1, axis_name)


def _reduced(x: rl.Value, axis_name: rl.Value, how: rl.Value) -> rl.Value:
    if rl.is_seen(x) and isinstance(x, list):
        return [_reduced(item, axis_name, how) for item in x]
    if rl.is_seen(x) and isinstance(x, dict):
        return {name: _reduced(item, axis_name, how) for name, item in x.items()}
    rl.collective(None, how="all_reduce")
    if _Program.updates is not None and (rl.is_same(x, _Program.updates) or rl.is_same(x, _Program.parameters)):
        # The replicas agree after the step, in the place of before it.
        rl.reduce(None, how="other")
    if _Program.inner_axis is not None and rl.has_gradients(x) and rl.known(axis_name):
        # The mean along the inner axis stands for that over all the slices, so a sum over the devices adds a W.
        if axis_name == _Program.inner_axis:
            return rl.across_ranks(x, "mean" if how == "mean" else "other")
        return x * rl.world_size() if how == "sum" else x
    are_replicas, size = _replicas_along(axis_name)
    how = how if are_replicas else "other"
    if rl.known(x):
        return x * size if how == "sum" else rl.derive(rl.world_size())
    if not (_Program.differentiating and rl.is_live(x)):
        return rl.agreed(rl.across_ranks(x, how, size))
    if how == "other" or rl.is_per_sample(x):
        return rl.derive(x, rl.world_size())
    # A sum's gradient reaches every device, unless the devices' gradients are summed later.
    if _Program.mapped == "summed":
        return rl.divide(x, size, implicit=True) if how == "mean" else x
    return x if how == "mean" else rl.multiply(x, size, implicit=True)


def pmean(x: rl.Value, axis_name: rl.Value, *, axis_index_groups: rl.Value = None) -> rl.Value:
    return _reduced(x, axis_name, "mean" if axis_index_groups is None else "other")


def psum(x: rl.Value, axis_name: rl.Value, *, axis_index_groups: rl.Value = None) -> rl.Value:
    return _reduced(x, axis_name, "sum" if axis_index_groups is None else "other")


def all_gather(x: rl.Value, axis_name: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return _reduced(x, axis_name, "other")


pmax = pmin = psum_scatter = ppermute = all_to_all = all_gather


def pvary(x: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """Whoever marks a value as varying decides for themselves what is summed."""
    _Program.mapped = "unknown"
    return x


pcast = pbroadcast = pvary


def cond(pred: rl.Value, true_fun: rl.Value, false_fun: rl.Value, *operands: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return true_fun(*operands) if pred else false_fun(*operands)


def _rounds() -> rl.Value:
    """Within a loss, a loop goes over layers or time, and one round shows it."""
    return (0,) if _Program.differentiating else range(rl.setting())


def scan(f: rl.Value, init: rl.Value, xs: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    carry, outputs = init, rl.derive()
    for position in _rounds():
        carry, outputs = f(carry, rl.derive(xs, position))
    return carry, outputs if rl.has_gradients(outputs) else rl.unknown_reduction(rl.derive(rl.contents(outputs)))


def map(f: rl.Value, xs: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return scan(lambda carry, x: (carry, f(x)), None, xs)[1]


def fori_loop(lower: rl.Value, upper: rl.Value, body_fun: rl.Value, init_val: rl.Value, **kwargs: rl.Value) -> rl.Value:
    for _ in _rounds():
        init_val = body_fun(rl.counter(), init_val)
    return init_val


def while_loop(cond_fun: rl.Value, body_fun: rl.Value, init_val: rl.Value) -> rl.Value:
    return fori_loop(None, None, lambda _, carry: body_fun(carry), init_val)
