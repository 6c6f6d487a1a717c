"""The interpreter makes the members, and calls the `_class_` methods for what the real metaclass does."""

import ranklint as rl


class auto:
    pass


class Enum:
    _automatic = auto
    __members__: rl.Value = rl.setting()

    @classmethod
    def _class_iter(cls) -> rl.Value:
        return cls.__members__.values()

    @classmethod
    def _class_getitem(cls, name: rl.Value) -> rl.Value:
        return cls.__members__[name] if rl.known(name) else rl.member(cls, name)

    @classmethod
    def _class_call(cls, value: rl.Value = None, *names: rl.Value, **options: rl.Value) -> rl.Value:
        if names or options:
            return rl.derive()
        if rl.known(value):
            for member in cls.__members__.values():
                if member.value == value:
                    return member
        # A setting stands for the member that it equals.
        return value


class StrEnum(Enum):
    _is_text = True


class Flag(Enum):
    _is_flag = True


IntEnum = ReprEnum = Enum
IntFlag = Flag
member = unique = rl.first
property = rl.as_property
