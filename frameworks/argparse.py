import ranklint as rl


class Namespace:
    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSET, name)


_UNSET = rl.setting()
_ACTION = rl.derive()


class ArgumentParser:
    def __init__(self, *args: rl.Value, parents: rl.Value = (), **kwargs: rl.Value) -> None:
        if rl.is_seen(parents):
            for parent in parents:
                rl.declare_defaults(self, parent)

    def add_argument(self, *flags: rl.Value, **options: rl.Value) -> rl.Value:
        rl.declare_option(self, flags, options)
        return _ACTION

    def add_argument_group(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self

    add_mutually_exclusive_group = add_argument_group

    def set_defaults(self, **defaults: rl.Value) -> None:
        rl.declare_defaults(self, defaults)

    def parse_args(self, args: rl.Value = None, namespace: rl.Value = None) -> rl.Value:
        return rl.parsed(self, args)

    def parse_known_args(self, args: rl.Value = None, namespace: rl.Value = None) -> rl.Value:
        return rl.parsed(self, args), rl.setting()

    def error(self, message: rl.Value) -> None:
        rl.end_program()
