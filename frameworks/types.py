import functools
from argparse import Namespace

import ranklint as rl

SimpleNamespace = Namespace
MappingProxyType = rl.first


def MethodType(function: rl.Value, receiver: rl.Value) -> rl.Value:
    return functools.partial(function, receiver)
