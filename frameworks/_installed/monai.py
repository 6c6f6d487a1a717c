"""MONAI's sampler, loaders, sliding windows and metrics. All else counts as unseen."""

import _ranks
import ranklint as rl
from _seeds import seed_everything
from torch.utils import data as _torch

from . import monai as _self

data = samplers = dataloader = inferers = metrics = utils = _self
_UNSEEN = rl.unseen()


def set_determinism(seed: rl.Value = 0, *args: rl.Value, **kwargs: rl.Value) -> None:
    seed_everything(rl.entropy() if rl.known(seed) and seed is None else seed)


class DistributedSampler(_torch.DistributedSampler):
    def __init__(
        self,
        dataset: rl.Value,
        even_divisible: rl.Value = True,
        num_replicas: rl.Value = None,
        rank: rl.Value = None,
        shuffle: rl.Value = True,
        **kwargs: rl.Value,
    ) -> None:
        super().__init__(dataset, num_replicas, rank, shuffle, **kwargs)


class DataLoader(_torch.DataLoader):
    def __init__(self, dataset: rl.Value, num_workers: rl.Value = 0, **kwargs: rl.Value) -> None:
        super().__init__(dataset, num_workers=num_workers, **kwargs)


class ThreadDataLoader(DataLoader):
    def __init__(self, dataset: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(dataset, **kwargs)


def sliding_window_inference(
    inputs: rl.Value,
    roi_size: rl.Value,
    sw_batch_size: rl.Value,
    predictor: rl.Value,
    *args: rl.Value,
    **kwargs: rl.Value,
) -> rl.Value:
    return rl.derive(predictor(inputs))


class SlidingWindowInferer:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        pass

    def __call__(self, inputs: rl.Value, network: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.derive(network(inputs))


class _Cumulative:
    """A metric keeps each rank's results, and gathers them when they are first asked for."""

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._has_news = False

    def __call__(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        self._has_news = True
        return rl.derive(args, kwargs, rl.unseen())

    def aggregate(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if self._has_news:
            rl.collective(None, how="`aggregate`, which gathers the metric")
        self._has_news = False
        return rl.agreed(rl.unseen())

    get_buffer = aggregate

    def reset(self) -> None:
        self._has_news = False

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


DiceMetric = MeanIoU = HausdorffDistanceMetric = SurfaceDistanceMetric = ConfusionMatrixMetric = _Cumulative
evenly_divisible_all_gather = string_list_all_gather = _ranks.exchange("all_gather")


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
