import ranklint as rl

truth = bool
abs = index = pos = rl.first


def add(a: rl.Value, b: rl.Value) -> rl.Value:
    return a + b


def sub(a: rl.Value, b: rl.Value) -> rl.Value:
    return a - b


def mul(a: rl.Value, b: rl.Value) -> rl.Value:
    return a * b


def truediv(a: rl.Value, b: rl.Value) -> rl.Value:
    return a / b


def floordiv(a: rl.Value, b: rl.Value) -> rl.Value:
    return a // b


def mod(a: rl.Value, b: rl.Value) -> rl.Value:
    return a % b


def pow(a: rl.Value, b: rl.Value) -> rl.Value:
    return a**b


def matmul(a: rl.Value, b: rl.Value) -> rl.Value:
    return a @ b


def and_(a: rl.Value, b: rl.Value) -> rl.Value:
    return a & b


def or_(a: rl.Value, b: rl.Value) -> rl.Value:
    return a | b


def xor(a: rl.Value, b: rl.Value) -> rl.Value:
    return a ^ b


def lshift(a: rl.Value, b: rl.Value) -> rl.Value:
    return a << b


def rshift(a: rl.Value, b: rl.Value) -> rl.Value:
    return a >> b


def eq(a: rl.Value, b: rl.Value) -> rl.Value:
    return a == b


def ne(a: rl.Value, b: rl.Value) -> rl.Value:
    return a != b


def lt(a: rl.Value, b: rl.Value) -> rl.Value:
    return a < b


def le(a: rl.Value, b: rl.Value) -> rl.Value:
    return a <= b


def gt(a: rl.Value, b: rl.Value) -> rl.Value:
    return a > b


def ge(a: rl.Value, b: rl.Value) -> rl.Value:
    return a >= b


def is_(a: rl.Value, b: rl.Value) -> rl.Value:
    return a is b


def is_not(a: rl.Value, b: rl.Value) -> rl.Value:
    return a is not b


def iadd(a: rl.Value, b: rl.Value) -> rl.Value:
    a += b
    return a


def isub(a: rl.Value, b: rl.Value) -> rl.Value:
    a -= b
    return a


def imul(a: rl.Value, b: rl.Value) -> rl.Value:
    a *= b
    return a


def itruediv(a: rl.Value, b: rl.Value) -> rl.Value:
    a /= b
    return a


def ior(a: rl.Value, b: rl.Value) -> rl.Value:
    a |= b
    return a


concat, iconcat, ifloordiv, imod, ipow, iand, ixor = add, iadd, floordiv, mod, pow, and_, xor


def neg(a: rl.Value) -> rl.Value:
    return -a


def not_(a: rl.Value) -> rl.Value:
    return not a


def contains(a: rl.Value, b: rl.Value) -> rl.Value:
    return b in a


def getitem(a: rl.Value, b: rl.Value) -> rl.Value:
    return a[b]


def setitem(a: rl.Value, b: rl.Value, c: rl.Value) -> None:
    a[b] = c


def delitem(a: rl.Value, b: rl.Value) -> None:
    del a[b]


def call(obj: rl.Value, /, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return obj(*args, **kwargs)


def itemgetter(*keys: rl.Value) -> rl.Value:
    return lambda owner: owner[keys[0]] if len(keys) == 1 else [owner[key] for key in keys]


def _follow(owner: rl.Value, path: rl.Value) -> rl.Value:
    for name in path.split(".") if rl.known(path) else [path]:
        owner = getattr(owner, name)
    return owner


def attrgetter(*paths: rl.Value) -> rl.Value:
    return lambda owner: _follow(owner, paths[0]) if len(paths) == 1 else [_follow(owner, path) for path in paths]


def methodcaller(name: rl.Value, /, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return lambda owner: rl.call_method(owner, name, *args, **kwargs)
