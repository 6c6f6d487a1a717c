"""Ray Train wraps the model and adds a distributed sampler. Setting that sampler's epoch is left to the user."""

import ranklint as rl
from _seeds import seed_everything as enable_reproducibility
from torch.distributed.fsdp import FullyShardedDataParallel
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, _lacks_distributed_sampler

prepare_optimizer = rl.first


class TorchTrainer:
    def __init__(
        self,
        train_loop_per_worker: rl.Value,
        *,
        train_loop_config: rl.Value = None,
        scaling_config: rl.Value = None,
        **kwargs: rl.Value,
    ) -> None:
        self._loop = train_loop_per_worker
        self._config = rl.setting() if train_loop_config is None else train_loop_config

    def fit(self) -> rl.Value:
        rl.world(None, how="group")
        self._loop(self._config)
        return rl.derive()


def prepare_model(
    model: rl.Value,
    move_to_device: rl.Value = True,
    parallel_strategy: rl.Value = "ddp",
    *args: rl.Value,
    **kwargs: rl.Value,
) -> rl.Value:
    if parallel_strategy is None:
        return model
    return FullyShardedDataParallel(model) if parallel_strategy == "fsdp" else DistributedDataParallel(model)


def prepare_data_loader(
    data_loader: rl.Value, add_dist_sampler: rl.Value = True, *args: rl.Value, **kwargs: rl.Value
) -> rl.Value:
    if not add_dist_sampler or not _lacks_distributed_sampler(data_loader):
        return data_loader
    sampler = DistributedSampler(data_loader.dataset, shuffle=data_loader._shuffles or not data_loader._takes_all)
    return DataLoader(data_loader.dataset, data_loader.batch_size, sampler=sampler)


def backward(tensor: rl.Value) -> None:
    tensor.backward()
