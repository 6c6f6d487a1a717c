import ranklint as rl

array = asarray = clip = nan_to_num = negative = float32 = rl.first
squeeze = rl.squeezed
reshape = rl.reshaped
stack = concatenate = rl.gather
max = min = std = var = prod = dot = einsum = vdot = trace = average = rl.unknown_reduction
isnan = isinf = isfinite = rl.verdict


def mean(a: rl.Value, axis: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.mean(a, axis)


def sum(a: rl.Value, axis: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.total(a, axis)


def argmax(a: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.score(None, a)
    return rl.detach(rl.derive(a))


def add(x: rl.Value, y: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return x + y


def zeros_like(a: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive()


ones_like = zeros_like


def where(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.as_array(rl.derive(args, kwargs))
