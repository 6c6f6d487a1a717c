import ranklint as rl

from .module import Module


class ModuleList(Module):
    def __init__(self, modules=None):
        self._layers = [] if modules is None else [*modules]

    def append(self, module):
        self._layers.append(module)
        return self

    def extend(self, modules):
        self._layers.extend(modules)
        return self

    def insert(self, index, module):
        self._layers.insert(index, module)

    def add_module(self, name, module):
        self._layers.append(module)

    def __iter__(self):
        return iter(self._layers)

    def __len__(self):
        return len(self._layers)

    def __getitem__(self, index):
        return self._layers[index]


class Sequential(ModuleList):
    def __init__(self, *layers):
        named = len(layers) == 1 and rl.is_seen(layers[0]) and isinstance(layers[0], dict)
        self._layers = list(layers[0].values()) if named else layers

    def forward(self, input):
        output = rl.samples(input)
        # Only a part that something else happens to needs a pass of its own.
        for layer in self._layers:
            if rl.is_tracked(layer):
                output = rl.samples(layer(output))
        return output


class ModuleDict(Module):
    def __init__(self, modules=None):
        self._layers = {}
        self.update(modules)

    def update(self, modules):
        self._layers.update(modules)

    def __getitem__(self, key):
        return self._layers[key]

    def __setitem__(self, key, module):
        self._layers[key] = module

    def __contains__(self, key):
        return key in self._layers

    def __iter__(self):
        return iter(self._layers)

    def keys(self):
        return self._layers.keys()

    def values(self):
        return self._layers.values()

    def items(self):
        return self._layers.items()
