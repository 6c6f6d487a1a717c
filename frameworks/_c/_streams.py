"""The order of work on CUDA's streams. The legacy default stream and the blocking streams wait for each other."""

import ranklint as rl


class Stream:
    def __init__(self, blocks: rl.Value) -> None:
        self.blocks = blocks


DEFAULT = Stream(False)
# All the blocking streams are parts of this, so that one wait covers them.
BLOCKING: list[Stream] = [Stream(True)]


def new_stream(blocks: rl.Value) -> Stream:
    stream = Stream(blocks)
    if blocks:
        BLOCKING.append(stream)
    return stream


def stream_of(handle: rl.Value) -> rl.Value:
    """None for a stream that we cannot see."""
    if rl.known(handle):
        return DEFAULT
    return handle if rl.is_seen(handle) and isinstance(handle, Stream) else None


def enter(handle: rl.Value) -> None:
    stream = stream_of(handle)
    if stream is DEFAULT and rl.c_any_launched():
        rl.wait(BLOCKING, other=DEFAULT)
    elif stream is not None and stream.blocks and rl.c_any_launched():
        rl.wait(DEFAULT, other=stream)
    rl.c_run_on(stream)


def leave(handle: rl.Value = None, filling: rl.Value = None) -> None:
    """`filling` is the buffer that a collective has started to write."""
    rl.c_run_on()
    stream = None if filling is None else stream_of(handle)
    if stream is not None:
        rl.c_launch(stream, filling)


def wait_for(handle: rl.Value, waiting: rl.Value = None) -> None:
    if rl.c_any_launched():
        enter(handle)
        leave()
        rl.wait(stream_of(handle), other=waiting)


def wait_for_all() -> None:
    if rl.c_any_launched():
        rl.wait(None)
