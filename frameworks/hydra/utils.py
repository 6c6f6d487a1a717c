import functools

import ranklint as rl

get_class = get_method = get_static_method = get_object = rl.imported
to_absolute_path = rl.path_text


def instantiate(config: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.each(config, lambda one: None if rl.is_seen(one) and one is None else _build(one, args, dict(kwargs)))


call = instantiate


def _build(config: rl.Value, args: rl.Value, kwargs: rl.Value) -> rl.Value:
    """Builds the class that `_target_` names by default. What the config lacks, the command line may still add."""
    options = rl.with_defaults(config, kwargs)
    target = config["_target_"] if rl.known(config["_target_"]) else options["_target_"]
    is_recursive = rl.default_of(options["_recursive_"]) is not False
    for name in ("_target_", "_partial_", "_recursive_", "_convert_"):
        kwargs.pop(name, None)
    sections = rl.sections_with(config, "_target_") if is_recursive else []
    if rl.default_of(target) is None:
        return _build_members(config, sections) if sections else rl.unseen(config, *args, **kwargs)
    built = {name: instantiate(config[name], **_merged(kwargs, name)) for name in sections if name != "_args_"}
    if "_args_" in sections and not args:
        args = instantiate(config["_args_"])
    if rl.default_of(options["_partial_"]):
        return functools.partial(rl.imported(target), *args, **config, **{**built, **kwargs})
    return rl.imported(target)(*args, **config, **{**built, **kwargs})


def _merged(kwargs: rl.Value, name: rl.Value) -> rl.Value:
    """A dict that is given for a section adds to that section, and does not replace it."""
    given = kwargs.get(name)
    return kwargs.pop(name) if rl.is_seen(given) and isinstance(given, dict) else {}


def _build_members(config: rl.Value, sections: rl.Value) -> rl.Value:
    if isinstance(sections[0], int):
        return [instantiate(config[index]) for index in sections]
    return {**config, **{name: instantiate(config[name]) for name in sections}}
