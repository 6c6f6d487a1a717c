import ranklint as rl

OrderedDict = dict


def defaultdict(*args, **kwargs):
    return dict(rl.unseen(), **kwargs) if kwargs else {**rl.unseen()}


def deque(items=None, maxlen=None):
    return list(items)


def namedtuple(name, fields, **kwargs):
    return rl.unseen()
