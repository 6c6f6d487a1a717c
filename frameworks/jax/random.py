"""JAX's keys. Equal keys have equal successors, so each is a member of the key that it comes from."""

import ranklint as rl

import jax


class _Keys:
    exist = False
    are_shared = False  # none of the arguments that are split over the devices holds one
    differ_by_rank = False


def _key(key: rl.Value) -> rl.Value:
    _Keys.exist = True
    if rl.has_rank(key):
        _Keys.differ_by_rank = True
    return key


_KEYS = rl.derive()


def _draw(key: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive(key, args, kwargs, _drawn_with(key))


def _drawn_with(key: rl.Value, is_apart: rl.Value = True) -> rl.Value:
    copied = rl.sample(None, how="replicated") if _Keys.are_shared and rl.comes_from_a_key(key) else None
    return rl.sample(key, (key, copied), when=is_apart)


normal = uniform = bernoulli = randint = categorical = truncated_normal = gumbel = _draw
beta = bits = cauchy = dirichlet = exponential = gamma = laplace = logistic = poisson = _draw
lognormal = multivariate_normal = rademacher = _draw


def PRNGKey(seed: rl.Value, **kwargs: rl.Value) -> rl.Value:
    key = rl.member(_KEYS, rl.call_key(seed)) if rl.known(seed) else rl.derive(rl.chance_of(seed))
    return _key(rl.mark(key, rl.sample(key, how="seed")))


key = PRNGKey


def fold_in(key: rl.Value, data: rl.Value) -> rl.Value:
    if rl.known(data):
        return _key(rl.member(key, rl.call_key(data)))
    is_common = jax._Program.mapped is not None and rl.is_counter(data)
    return _key(rl.derive(key, data, None if is_common else rl.sample(None, how="released")))


def choice(key: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive(key, args, kwargs, _drawn_with(key, is_apart=False))


def split(key: rl.Value, num: rl.Value = 2) -> rl.Value:
    _Keys.exist = True
    rl.sample(key, key, how="slice")
    parts = rl.member(key, "split") if not rl.is_seen(key) else rl.derive(key)
    return rl.mark(parts, rl.sample(None, how="released")) if jax._Program.mapped is None else parts


def permutation(key: rl.Value, x: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.mark(rl.derive(x, _drawn_with(key, is_apart=False)), rl.permute(None, amount=key))


def _splits_no_key(args: rl.Value, in_axes: rl.Value) -> rl.Value:
    if rl.is_seen(in_axes) and isinstance(in_axes, list) and rl.known(len(args)):
        args = [argument for argument, axis in zip(args, in_axes, strict=False) if axis is not None]
    return not rl.comes_from_a_key([*args, *[rl.contents(argument) for argument in args]])


def _with_copied_keys(tree: rl.Value) -> rl.Value:
    if not rl.is_seen(tree):
        return (
            rl.derive(tree, rl.sample(tree, how="replicated"))
            if rl.comes_from_a_key(tree) and not rl.has_unseen(tree)
            else tree
        )
    if isinstance(tree, list) and not rl.is_closed(tree) and rl.known(len(tree)):
        return [_with_copied_keys(part) for part in tree]
    for name, part in list(vars(tree).items()) if rl.is_closed(tree) else ():
        if rl.known(name) and ("rng" in name or "key" in name):
            tree = rl.shallow_copy(tree)
            setattr(tree, name, _with_copied_keys(part))
    return tree
