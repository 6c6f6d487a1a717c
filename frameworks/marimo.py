"""The front end puts a notebook's cells in order, so the application has nothing left to run."""

import ranklint as rl


class App:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self.setup = rl.derive

    def function(self, definition: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        return rl.first if definition is None else definition

    class_definition = function
    run = staticmethod(rl.derive)
