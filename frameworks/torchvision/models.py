import ranklint as rl
from torch.nn.module import UnseenNetwork


class _Network(UnseenNetwork):
    # Nearly all of them have batch norm or dropout.
    _uses_mode = True


class _Catalogue:
    """Stands for a constructor, and for a namespace or a dict of them."""

    def __call__(
        self, *args: rl.Value, pretrained: rl.Value = False, weights: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        network = _Network()
        if pretrained or weights is not None:
            rl.load(network)
        return network

    def __getattr__(self, name: str) -> rl.Value:
        return __getattr__(name)

    def __getitem__(self, name: rl.Value) -> rl.Value:
        return self


_CATALOGUE = _Catalogue()


def __getattr__(name: str) -> rl.Value:
    if name.endswith("Weights"):
        return rl.derive()
    return _CATALOGUE if name == name.lower() and name not in ("feature_extraction", "_utils") else rl.unseen()
