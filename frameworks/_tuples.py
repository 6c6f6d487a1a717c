"""What the named tuples of `typing` and `collections` share."""

import ranklint as rl


class NamedTuple:
    @property
    def _fields(self) -> rl.Value:
        return rl.field_names(self)

    def __iter__(self) -> rl.Value:
        return [getattr(self, name) for name in self._fields]

    def __getitem__(self, index: rl.Value) -> rl.Value:
        return self.__iter__()[index]

    def __len__(self) -> rl.Value:
        return len(self._fields)

    def _asdict(self) -> rl.Value:
        return {name: getattr(self, name) for name in self._fields}

    def _replace(self, **changes: rl.Value) -> rl.Value:
        duplicate = rl.shallow_copy(self)
        for name, value in changes.items():
            setattr(duplicate, name, value)
        return duplicate

    @classmethod
    def _make(cls, iterable: rl.Value) -> rl.Value:
        return cls(*iterable)
