"""A config is a setting, whose members carry the defaults that its files give."""

import ranklint as rl

MISSING = "???"


class OmegaConf:
    @staticmethod
    def load(file_: rl.Value) -> rl.Value:
        return rl.interpolated(rl.loaded(rl.file_at(file_), "yaml"))

    @staticmethod
    def create(obj: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.interpolated(obj)

    structured = create
    merge = unsafe_merge = staticmethod(rl.interpolated)

    @staticmethod
    def from_cli(args_list: rl.Value = None) -> rl.Value:
        return rl.setting()

    from_dotlist = from_cli

    @staticmethod
    def to_container(cfg: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.clone(cfg)

    @staticmethod
    def to_object(cfg: rl.Value) -> rl.Value:
        """It may be an object of the program's own class, with methods that we do not see."""
        return rl.unseen(cfg)

    @staticmethod
    def select(cfg: rl.Value, key: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if not rl.known(key):
            return rl.member(cfg, key)
        for part in key.split("."):
            cfg = cfg[part]
        return cfg

    @staticmethod
    def update(cfg: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.forget_defaults(cfg)


class DictConfig:
    @classmethod
    def _class_call(cls, content: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.interpolated(content)


class ListConfig(DictConfig):
    pass
