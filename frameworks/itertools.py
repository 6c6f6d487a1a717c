import ranklint as rl


class chain:
    def __init__(self, *iterables: rl.Value) -> None:
        self._iterables = iterables

    def __iter__(self) -> rl.Value:
        for iterable in self._iterables:
            yield from iterable

    @staticmethod
    def from_iterable(iterables: rl.Value) -> rl.Value:
        for iterable in iterables:
            yield from iterable


def count(start: rl.Value = 0, step: rl.Value = 1) -> rl.Value:
    return range(rl.setting())


def cycle(iterable: rl.Value) -> rl.Value:
    # It iterates once and then repeats what it stored.
    yield from iterable


def islice(iterable: rl.Value, *bounds: rl.Value) -> rl.Value:
    yield from iterable


def repeat(item: rl.Value, times: rl.Value = None) -> rl.Value:
    for _ in range(rl.setting()):
        yield item


zip_longest = product = rl.unseen
