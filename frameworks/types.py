import ranklint as rl
from argparse import Namespace

SimpleNamespace = Namespace


def MethodType(function, receiver):
    return rl.unseen(receiver)
