import fire
import ranklint as rl


def Option(default: rl.Value = ..., *names: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.with_defaults(default) if rl.known(default) else rl.setting()


Argument = Option


def run(function: rl.Value) -> None:
    fire.Fire(function)


class Typer:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._commands: rl.Value = {}

    def command(self, name: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        def register(function: rl.Value) -> rl.Value:
            self._commands[name if rl.known(name) and name else function.__name__] = function
            return function

        return register

    def callback(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.first

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        commands = list(self._commands.values())
        fire.Fire(commands[0] if len(commands) == 1 else self._commands)
