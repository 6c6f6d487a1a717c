"""Imports by a text."""

import ranklint as rl


def import_module(name: rl.Value, package: rl.Value = None) -> rl.Value:
    # Any other package is taken for the caller's own, as `__name__` and `__package__` are.
    is_named = rl.known(package) and package not in (None, "imported", "__main__")
    return rl.imported(package + name if is_named and rl.known(name) and name.startswith(".") else name)
