"""Hydra composes one tree of settings from a folder of YAML files."""

import ranklint as rl

from .core.config_store import _STORED


class _Search:
    folder: rl.Value = None


def _beside_caller(config_path: rl.Value) -> rl.Value:
    return rl.file_at(rl.calling_file(), "..", "." if config_path is None else config_path)


def main(config_path: rl.Value = None, config_name: rl.Value = None, version_base: rl.Value = None) -> rl.Value:
    folder = _beside_caller(config_path)

    def decorate(task: rl.Value) -> rl.Value:
        def run(cfg_passthrough: rl.Value = None) -> rl.Value:
            return task(rl.composed(folder, config_name, _STORED) if cfg_passthrough is None else cfg_passthrough)

        rl.command(task, run)
        return run

    return decorate


def initialize(config_path: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    _Search.folder = _beside_caller(config_path)
    return rl.derive()


def initialize_config_dir(config_dir: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    _Search.folder = rl.file_at(config_dir)
    return rl.derive()


def compose(config_name: rl.Value = None, overrides: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    # Where the program itself overrides them, the files do not tell its defaults.
    if rl.is_seen(overrides) and overrides:
        return rl.setting()
    return rl.composed(_Search.folder, config_name, _STORED)
