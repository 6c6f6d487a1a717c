"""A dict whose entries are attributes too. Programs keep their networks in one."""

import collections

import ranklint as rl


class _Entries(collections.UserDict):  # type: ignore[type-arg]
    def __getattr__(self, name: str) -> rl.Value:
        return self.data[name]

    def __setattr__(self, name: str, value: rl.Value) -> None:
        self.data[name] = value


class Munch:
    @classmethod
    def _class_call(cls, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if args or not kwargs:
            return rl.unseen(*args, **kwargs)
        entries: rl.Value = object.__new__(_Entries)
        entries.__dict__["data"] = kwargs
        return entries


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
