"""Imports by a text."""

import ranklint as rl


def import_module(name: rl.Value, package: rl.Value = None) -> rl.Value:
    return rl.imported(name) if package is None else rl.unseen(name)
