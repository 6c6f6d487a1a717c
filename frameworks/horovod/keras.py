import ranklint as rl

from . import tensorflow


def allreduce(
    value: rl.Value, name: rl.Value = None, average: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    return tensorflow.allreduce(value, average, **kwargs)


def allgather(value: rl.Value, name: rl.Value = None) -> rl.Value:
    return tensorflow.allgather(value)


def broadcast(value: rl.Value, root_rank: rl.Value, name: rl.Value = None) -> rl.Value:
    return tensorflow.broadcast(value)


def __getattr__(name: str) -> rl.Value:
    return getattr(tensorflow, name)
