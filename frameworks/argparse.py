import ranklint as rl


class Namespace:
    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSET, name)


_UNSET = rl.setting()


class ArgumentParser:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def parse_args(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.setting()

    def parse_known_args(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.setting(), rl.setting()

    def error(self, message: rl.Value) -> None:
        rl.end_program()
