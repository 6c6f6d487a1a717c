import ranklint as rl

update_wrapper = rl.first


def partial(function: rl.Value, *bound: rl.Value, **preset: rl.Value) -> rl.Value:
    def call(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return function(*bound, *args, **{**preset, **kwargs})

    call.func = function  # type: ignore[attr-defined]
    return call


def partialmethod(function: rl.Value, *bound: rl.Value, **preset: rl.Value) -> rl.Value:
    def call(self: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return function(self, *bound, *args, **{**preset, **kwargs})

    return call


def wraps(wrapped: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.first


def reduce(function: rl.Value, items: rl.Value, *initial: rl.Value) -> rl.Value:
    if not rl.is_seen(items):
        return rl.unseen(items, *initial)
    result = initial[0] if initial else _NOTHING
    for item in items:
        result = item if result is _NOTHING else function(result, item)
    return rl.unseen() if result is _NOTHING else result


_NOTHING = object()


def cache(function: rl.Value) -> rl.Value:
    results: rl.Value = {}

    def cached(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        key = rl.call_key(*args, **kwargs)
        if key not in results:
            results[key] = function(*args, **kwargs)
        return results[key]

    cached.cache_clear = lambda: results.clear()  # type: ignore[attr-defined]
    cached.__wrapped__ = function  # type: ignore[attr-defined]
    return cached


def lru_cache(maxsize: rl.Value = 128, typed: rl.Value = False) -> rl.Value:
    return cache(maxsize) if rl.is_seen(maxsize) and callable(maxsize) else cache


class cached_property:
    def __init__(self, func: rl.Value) -> None:
        self.func = func

    def __get__(self, instance: rl.Value, owner: rl.Value = None) -> rl.Value:
        if instance is None:
            return self
        value = self.func(instance)
        if rl.known(self.func.__name__):
            setattr(instance, self.func.__name__, value)
        return value


def _dispatcher(fallback: rl.Value, position: int) -> rl.Value:
    variants: rl.Value = []

    def register(kind: rl.Value, function: rl.Value = None) -> rl.Value:
        if function is not None:
            variants.append((kind, function))
            return function
        # Its type is in an annotation, which we do not read.
        if rl.is_function(kind):
            return register(None, kind)
        return lambda function: register(kind, function)

    def dispatch(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        for kind, function in reversed(variants):
            if rl.unseen() if kind is None else isinstance(args[position], kind):
                return function(*args, **kwargs)
        return fallback(*args, **kwargs)

    dispatch.register = register  # type: ignore[attr-defined]
    return dispatch


def singledispatch(func: rl.Value) -> rl.Value:
    return _dispatcher(func, 0)


def singledispatchmethod(func: rl.Value) -> rl.Value:
    return _dispatcher(func, 1) if rl.is_function(func) else func
