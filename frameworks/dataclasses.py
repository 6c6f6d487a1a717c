"""The interpreter itself fills the fields of any class that has no `__init__`."""

import ranklint as rl

MISSING = object()


def dataclass(cls: rl.Value = None, **options: rl.Value) -> rl.Value:
    return rl.first if cls is None else cls


class Field:
    def __init__(self, default: rl.Value, factory: rl.Value, by_position: rl.Value, is_option: rl.Value) -> None:
        self.default = MISSING if is_option else default
        self.default_factory: rl.Value = MISSING if is_option else factory
        self._preset = factory if default is MISSING else default
        self._by_position = by_position

    def _fill(self) -> rl.Value:
        if self.default_factory is not MISSING:
            return self.default_factory()
        return rl.with_defaults(self._preset) if self.default is MISSING else self.default

    def __get__(self, instance: rl.Value, owner: rl.Value = None) -> rl.Value:
        return rl.member(self, "unset") if self.default is MISSING else self.default


def field(
    *,
    default: rl.Value = MISSING,
    default_factory: rl.Value = MISSING,
    init: rl.Value = True,
    kw_only: rl.Value = False,
    **options: rl.Value,
) -> rl.Value:
    # Metadata is there for a parser, which overrides the default.
    return Field(default, default_factory, init and not kw_only, "metadata" in options)


def replace(obj: rl.Value, /, **changes: rl.Value) -> rl.Value:
    duplicate = rl.shallow_copy(obj)
    for name, value in changes.items():
        setattr(duplicate, name, value)
    if rl.is_closed(duplicate) and hasattr(duplicate, "__post_init__"):
        duplicate.__post_init__()
    return duplicate


def asdict(obj: rl.Value, **options: rl.Value) -> rl.Value:
    if not rl.is_closed(obj):
        return rl.derive(obj)
    names = rl.field_names(obj)
    # A loop over more names would not tell them apart.
    return {name: getattr(obj, name) for name in names} if len(names) <= 12 else dict(obj.__dict__)


def astuple(obj: rl.Value, **options: rl.Value) -> rl.Value:
    return list(asdict(obj).values())
