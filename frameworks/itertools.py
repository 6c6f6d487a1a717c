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


def _bounded(iterable: rl.Value) -> None:
    """Its own length no longer decides when a loop over it ends."""
    if rl.is_uneven(rl.contents(iterable)):
        rl.join(None)


def cycle(iterable: rl.Value) -> rl.Value:
    _bounded(iterable)
    # It iterates once and then repeats what it stored, which within one epoch is meant.
    lasts = not rl.in_loop() and rl.is_closed(iterable) and hasattr(iterable, "_replayed")
    return iterable._replayed() if lasts else _each(iterable)


def _each(iterable: rl.Value) -> rl.Value:
    yield from iterable


def islice(iterable: rl.Value, *bounds: rl.Value) -> rl.Value:
    _bounded(iterable)
    yield from iterable


def repeat(item: rl.Value, times: rl.Value = None) -> rl.Value:
    for _ in range(rl.setting()):
        yield item


class _Batch:
    """One item stands for all that it holds."""

    def __init__(self, item: rl.Value, size: rl.Value) -> None:
        self._item = item
        self._size = size

    def __iter__(self) -> rl.Value:
        for _ in range(self._size):
            yield self._item

    def __getitem__(self, index: rl.Value) -> rl.Value:
        return self._item

    def __len__(self) -> rl.Value:
        return self._size


def batched(iterable: rl.Value, n: rl.Value, *, strict: rl.Value = False) -> rl.Value:
    for item in iterable:
        yield _Batch(item, n)


def starmap(function: rl.Value, iterable: rl.Value) -> rl.Value:
    for arguments in iterable:
        yield function(*arguments)


def accumulate(iterable: rl.Value, func: rl.Value = None, *, initial: rl.Value = None) -> rl.Value:
    total = initial
    if total is not None:
        yield total
    for item in iterable:
        total = item if total is None else total + item if func is None else func(total, item)
        yield total


def filterfalse(predicate: rl.Value, iterable: rl.Value) -> rl.Value:
    return filter(lambda item: not (item if predicate is None else predicate(item)), iterable)


def takewhile(predicate: rl.Value, iterable: rl.Value) -> rl.Value:
    return filter(predicate, iterable)


def dropwhile(predicate: rl.Value, iterable: rl.Value) -> rl.Value:
    yield from iterable


def compress(data: rl.Value, selectors: rl.Value) -> rl.Value:
    for item, is_kept in zip(data, selectors, strict=False):
        if is_kept:
            yield item


def groupby(iterable: rl.Value, key: rl.Value = None) -> rl.Value:
    for item in iterable:
        yield item if key is None else key(item), _Batch(item, rl.setting())


def pairwise(iterable: rl.Value) -> rl.Value:
    if rl.is_seen(iterable) and isinstance(iterable, list):
        return zip(iterable, iterable[1:], strict=False)
    return map(lambda item: (item, item), iterable)  # noqa: C417


def tee(iterable: rl.Value, n: rl.Value = 2) -> rl.Value:
    iterator = iter(iterable)
    return (iterator, iterator) if rl.known(n) and n == 2 else _Batch(iterator, n)


def zip_longest(*iterables: rl.Value, fillvalue: rl.Value = None) -> rl.Value:
    rows = rl.zip_known(iterables)
    if rows is not None and any(len(iterable) != len(rows) for iterable in iterables):
        return rl.unseen(iterables)
    return zip(*iterables, strict=False)


def _product(chosen: rl.Value, iterables: rl.Value) -> rl.Value:
    for item in iterables[0]:
        if len(iterables) == 1:
            yield [*chosen, item]
        else:
            yield from _product([*chosen, item], iterables[1:])


def product(*iterables: rl.Value, repeat: rl.Value = None) -> rl.Value:
    count = len(iterables)
    return _product([], iterables) if repeat is None and rl.known(count) and 0 < count < 4 else rl.unseen(iterables)


combinations = combinations_with_replacement = permutations = rl.unseen
