"""The `Trainer`'s samplers and collectives, which programs also use in loops of their own."""

import _ranks
import ranklint as rl
from torch.utils.data import DistributedSampler

_gathered = _ranks.exchange("all_gather")


def distributed_concat(tensor: rl.Value, num_total_examples: rl.Value = None) -> rl.Value:
    return _gathered(tensor)


def distributed_broadcast_scalars(scalars: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return _gathered(scalars)


def get_parameter_names(model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.derive()


class DistributedSamplerWithLoop(DistributedSampler):
    def __init__(self, dataset: rl.Value, batch_size: rl.Value, **kwargs: rl.Value) -> None:
        super().__init__(dataset, **kwargs)


class DistributedLengthGroupedSampler(DistributedSampler):
    def __init__(
        self,
        batch_size: rl.Value,
        dataset: rl.Value = None,
        num_replicas: rl.Value = None,
        rank: rl.Value = None,
        seed: rl.Value = 0,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        super().__init__(dataset, num_replicas, rank, seed=seed)


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
