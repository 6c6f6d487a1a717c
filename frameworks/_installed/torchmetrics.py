"""A metric of `torchmetrics` adds up on each rank, and `compute` gathers the sums of all."""

import ranklint as rl

from . import torchmetrics as _self

functional = utilities = rl.unseen()
_OWN_SYNC = ("dist_sync_fn", "distributed_available_fn")


class Metric:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        syncs = kwargs.get("sync_on_compute", True)
        is_stock = _OWN_SYNC[0] not in kwargs and _OWN_SYNC[1] not in kwargs
        self._syncs = rl.known(syncs) and syncs and is_stock and not rl.mentions(self, "sync")
        self._group = kwargs.get("process_group")
        self._is_cached: rl.Value = False
        # As the real one does, so that a subclass's methods are covered too.
        own: rl.Value = self
        update, compute = own.update, own.compute
        own.update = lambda *args, **kwargs: self._updated(update(*args, **kwargs))
        own.compute = lambda: self._gathered(compute())

    def _updated(self, result: rl.Value) -> rl.Value:
        self._is_cached = False
        return result

    def _gathered(self, result: rl.Value) -> rl.Value:
        if not self._syncs:
            return result
        if not self._is_cached:
            rl.collective(self._group, how="`compute`, which gathers the metric")
        self._is_cached = True
        return rl.agreed(rl.derive(result))

    def update(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def compute(self) -> rl.Value:
        return rl.unseen()

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self._is_cached = False
        return rl.derive(args, kwargs, rl.unseen())

    def reset(self) -> None:
        self._is_cached = False

    def add_state(self, name: rl.Value, default: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        setattr(self, name, rl.unseen())

    def to(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self

    cuda = cpu = eval = train = requires_grad_ = to

    def clone(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return type(self)(sync_on_compute=self._syncs, process_group=self._group)


class MetricCollection(Metric):
    def __init__(self, metrics: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(sync_on_compute=kwargs.get("sync_on_compute", _all_sync(metrics)))


def _all_sync(metrics: rl.Value) -> rl.Value:
    if not rl.is_seen(metrics) or not isinstance(metrics, (list, dict)):
        return False
    members = metrics.values() if isinstance(metrics, dict) else metrics
    return all([rl.is_seen(one) and isinstance(one, Metric) and one._syncs for one in members])


def __getattr__(name: str) -> rl.Value:
    if name == name.lower():
        return _self
    # A wrapper leaves the gathering to what it wraps.
    return rl.unseen() if "Wrapper" in name or "Tracker" in name or name == "Running" else Metric
