import ranklint as rl

from .module import Module


class ModuleList(Module):
    def __init__(self, modules: rl.Value = None) -> None:
        self._layers: rl.Value = [] if modules is None else [*modules]

    def append(self, module: rl.Value) -> rl.Value:
        self._layers.append(module)
        return self

    def extend(self, modules: rl.Value) -> rl.Value:
        self._layers.extend(modules)
        return self

    def insert(self, index: rl.Value, module: rl.Value) -> None:
        self._layers.insert(index, module)

    def add_module(self, name: rl.Value, module: rl.Value) -> None:
        self._layers.append(module)

    def __iter__(self) -> rl.Value:
        return iter(self._layers)

    def __len__(self) -> rl.Value:
        return len(self._layers)

    def __getitem__(self, index: rl.Value) -> rl.Value:
        return self._layers[index]

    def __setitem__(self, index: rl.Value, module: rl.Value) -> None:
        self._layers[index] = module

    @property
    def _iterates_as(self) -> rl.Value:
        return self._layers


class Sequential(ModuleList):
    def __init__(self, *layers: rl.Value) -> None:
        named = len(layers) == 1 and rl.is_seen(layers[0]) and isinstance(layers[0], dict)
        self._layers = list(layers[0].values()) if named else layers

    def extend(self, sequential: rl.Value) -> rl.Value:
        return super().extend(sequential)

    def forward(self, input: rl.Value) -> rl.Value:
        output = rl.samples(input)
        # Only a part that something else happens to needs a pass of its own.
        for layer in self._layers:
            if rl.is_tracked(layer):
                output = rl.samples(layer(output))
        return rl.sized(output, (2, self._last_width()))

    def _last_width(self) -> rl.Value:
        if not rl.known(len(self._layers)) or not self._layers:
            return None
        last = self._layers[-1]
        if rl.is_seen(last) and getattr(last, "_keeps_shape", False) and len(self._layers) > 1:
            last = self._layers[-2]
        return getattr(last, "_width", None) if rl.is_seen(last) else None


class ModuleDict(Module):
    def __init__(self, modules: rl.Value = None) -> None:
        self._layers: rl.Value = {}
        self.update(modules)

    def update(self, modules: rl.Value) -> None:
        self._layers.update(modules._layers if rl.is_seen(modules) and isinstance(modules, ModuleDict) else modules)

    def __getitem__(self, key: rl.Value) -> rl.Value:
        return self._layers[key]

    def __setitem__(self, key: rl.Value, module: rl.Value) -> None:
        self._layers[key] = module

    def __getattr__(self, name: str) -> rl.Value:
        return self._layers[name] if name in list(self._layers) else rl.part(self, name)

    def __contains__(self, key: rl.Value) -> rl.Value:
        return key in self._layers

    def __iter__(self) -> rl.Value:
        return iter(self._layers)

    def keys(self) -> rl.Value:
        return self._layers.keys()

    def values(self) -> rl.Value:
        return self._layers.values()

    def items(self) -> rl.Value:
        return self._layers.items()
