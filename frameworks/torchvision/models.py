import ranklint as rl
from torch.nn.module import UnseenNetwork


class _Network(UnseenNetwork):
    # Nearly all of them have batch norm or dropout.
    _uses_mode = True


class _Catalogue:
    """Stands for a constructor, and for a namespace or a dict of them."""

    def __init__(self, name: rl.Value = "") -> None:
        self._has_batch_norm = rl.holds_text(name, "resne|densenet|mobilenet|efficientnet|regnet|_bn")

    def __call__(
        self, *args: rl.Value, pretrained: rl.Value = False, weights: rl.Value = None, **kwargs: rl.Value
    ) -> rl.Value:
        network = _Network()
        if self._has_batch_norm and "norm_layer" not in kwargs:
            rl.normalize(network)
        if pretrained or weights is not None or (args and args[0] is True):
            rl.load(network)
        return network

    def __getattr__(self, name: str) -> rl.Value:
        # The detectors freeze their batch norm.
        return _Catalogue() if rl.holds_text(name, "rcnn|retinanet|fcos") else __getattr__(name)

    def __getitem__(self, name: rl.Value) -> rl.Value:
        return self


def __getattr__(name: str) -> rl.Value:
    if name.endswith("Weights"):
        return rl.derive()
    return _Catalogue(name) if name == name.lower() and name not in ("feature_extraction", "_utils") else rl.unseen()
