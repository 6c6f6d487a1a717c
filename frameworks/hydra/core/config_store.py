import ranklint as rl

_STORED: rl.Value = {}


class ConfigStore:
    @staticmethod
    def instance() -> rl.Value:
        return ConfigStore()

    def store(
        self, name: rl.Value, node: rl.Value, group: rl.Value = None, package: rl.Value = None, **kwargs: rl.Value
    ) -> None:
        if package is None and rl.known(name) and rl.known(group):
            _STORED[name if group is None else group + "/" + name] = node
