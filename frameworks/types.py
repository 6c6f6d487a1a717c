from argparse import Namespace

import ranklint as rl

SimpleNamespace = Namespace


def MethodType(function: rl.Value, receiver: rl.Value) -> rl.Value:
    return rl.unseen(receiver)
