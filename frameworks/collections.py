import ranklint as rl

OrderedDict = dict


def defaultdict(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return dict(rl.unseen(), **kwargs) if kwargs else {**rl.unseen()}


def deque(items: rl.Value = None, maxlen: rl.Value = None) -> rl.Value:
    return list(items)


def namedtuple(name: rl.Value, fields: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.unseen()
