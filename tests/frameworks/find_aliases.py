"""Prints as JSON the other public names that the real packages have for what their models define.

Usage: find_aliases.py PACKAGE...
"""

import contextlib
import inspect
import json
import sys

from compare_signatures import load_models, real_object


def modelled_objects(packages):
    """The real functions and classes that a model defines, each with one name by which that model offers it."""
    found = {}
    for module, model in load_models(packages).items():
        for key, member in vars(model).copy().items():
            is_defined = (inspect.isfunction(member) or inspect.isclass(member)) and not key.startswith("_")
            if is_defined and callable(real := real_object(f"{module}.{key}")):
                found.setdefault(id(real), f"{module}.{key}")
    return found


def aliases(packages):
    """A name is public where its module lists it, where it is defined, or in a package that has no list."""
    modelled = modelled_objects(packages)
    for name, module in sorted(sys.modules.copy().items()):
        if name.partition(".")[0] not in packages or "._" in name:
            continue
        members = vars(module).copy()
        for key, value in members.items():
            if key.startswith("_") or modelled.get(id(value), f"{name}.{key}") == f"{name}.{key}":
                continue
            if value.__module__ == name or key in members.get("__all__", members if "__path__" in members else ()):
                yield f"{name}.{key}", modelled[id(value)]


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        report = dict(aliases(sys.argv[1:]))
    print(json.dumps(report))
