"""The methods of the standard containers, smart pointers and generators, whose object is a pointer to us."""

import ranklint as rl

data = begin = end = cbegin = cend = get = ptr = value = rl.first


def size(container: rl.Value, *args: rl.Value) -> rl.Value:
    return rl.member(container, "size")


def resize(container: rl.Value, *args: rl.Value) -> None:
    pass


reserve = clear = shrink_to_fit = resize


def assign(container: rl.Value, first: rl.Value, second: rl.Value = 0) -> None:
    if rl.c_is_pointer(first):
        rl.c_copy(container, first)
    else:
        fill(container, second)


def fill(container: rl.Value, number: rl.Value) -> None:
    if rl.known(number) and number == 0:
        rl.c_clear(container)
    else:
        rl.c_compute(container, number)


def push_back(container: rl.Value, item: rl.Value = None, *args: rl.Value) -> None:
    """The front end passes a struct by `push_back_object`."""
    rl.c_write(rl.c_appended(container, item), rl.c_unknown(item, *args) if args or item is None else item)


def push_back_object(container: rl.Value, item: rl.Value) -> None:
    rl.c_copy(rl.c_appended(container, item), item)


def read(stream: rl.Value, buffer: rl.Value, *args: rl.Value) -> None:
    rl.c_input(buffer)


def seed(engine: rl.Value, number: rl.Value = 1) -> None:
    rl.c_write(engine, number)


def called(engine: rl.Value, *args: rl.Value) -> rl.Value:
    return rl.c_unknown(engine, *args) if args else rl.c_random(engine)
