import _tuples
import ranklint as rl

OrderedDict = dict


def defaultdict(default_factory: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.with_factory(dict(*args, **kwargs), default_factory)


def Counter(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive(args, kwargs)


def ChainMap(*maps: rl.Value) -> rl.Value:
    merged: rl.Value = {}
    for mapping in reversed(maps):
        merged.update(mapping)
    return merged


def deque(iterable: rl.Value = None, maxlen: rl.Value = None) -> rl.Value:
    return list(iterable)


def namedtuple(
    typename: rl.Value, field_names: rl.Value, *, defaults: rl.Value = None, **options: rl.Value
) -> rl.Value:
    names = rl.field_names(field_names)
    if not rl.known(len(names)) or len(names) > 12:
        return rl.unseen()

    class Tuple(_tuples.NamedTuple):
        _fields = names

        def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
            presets = zip(reversed(names), reversed(defaults or ()), strict=False)
            for name, value in [*presets, *zip(names, args, strict=False), *kwargs.items()]:
                setattr(self, name, value)

    return Tuple


class UserDict:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.data = dict(*args, **kwargs)

    def __getitem__(self, key: rl.Value) -> rl.Value:
        return self.data[key]

    def __setitem__(self, key: rl.Value, value: rl.Value) -> None:
        self.data[key] = value

    def __contains__(self, key: rl.Value) -> rl.Value:
        return key in self.data

    def __iter__(self) -> rl.Value:
        return iter(self.data)

    def get(self, key: rl.Value, default: rl.Value = None) -> rl.Value:
        return self.data.get(key, default)

    def pop(self, *args: rl.Value) -> rl.Value:
        return self.data.pop(*args)

    def setdefault(self, key: rl.Value, default: rl.Value = None) -> rl.Value:
        return self.data.setdefault(key, default)

    def update(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.data.update(*args, **kwargs)

    def keys(self) -> rl.Value:
        return self.data.keys()

    def values(self) -> rl.Value:
        return self.data.values()

    def items(self) -> rl.Value:
        return self.data.items()


class UserList:
    def __init__(self, initlist: rl.Value = None) -> None:
        self.data = list(initlist)

    def __getitem__(self, index: rl.Value) -> rl.Value:
        return self.data[index]

    def __iter__(self) -> rl.Value:
        return iter(self.data)

    def append(self, item: rl.Value) -> None:
        self.data.append(item)

    def extend(self, other: rl.Value) -> None:
        self.data.extend(other)

    def insert(self, i: rl.Value, item: rl.Value) -> None:
        self.data.insert(i, item)
