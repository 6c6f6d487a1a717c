import ranklint as rl


class Namespace:
    def __getattr__(self, name):
        return rl.member(_UNSET, name)


_UNSET = rl.setting()


class ArgumentParser:
    def __init__(self, *args, **kwargs):
        pass

    def parse_args(self, *args, **kwargs):
        return rl.setting()

    def parse_known_args(self, *args, **kwargs):
        return rl.setting(), rl.setting()

    def error(self, message):
        rl.end_program()
