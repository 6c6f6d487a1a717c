import _ranks
import ranklint as rl
from _seeds import seed_everything
from torch.nn.parallel import DataParallel

from . import utils as _self

dataclasses = modeling = operations = other = random = _self


class DistributedType:
    NO = "NO"
    MULTI_CPU = "MULTI_CPU"
    MULTI_GPU = "MULTI_GPU"
    FSDP = "FSDP"
    DEEPSPEED = "DEEPSPEED"


class _Options:
    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._given = kwargs


class ProjectConfiguration(_Options):
    pass


class DataLoaderConfiguration(_Options):
    pass


class FullyShardedDataParallelPlugin(_Options):
    pass


class DeepSpeedPlugin(_Options):
    pass


def _seed_ranks(seed: rl.Value, differs_by_rank: rl.Value) -> rl.Value:
    return seed_everything(seed + _ranks.GLOBAL if differs_by_rank else seed)


def set_seed(seed: rl.Value, device_specific: rl.Value = False, deterministic: rl.Value = False) -> None:
    _seed_ranks(seed, device_specific)


def extract_model_from_parallel(model: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return model.module if rl.is_seen(model) and isinstance(model, DataParallel) else model


class _Counts:
    """One count from each rank."""

    def __init__(self, own: rl.Value) -> None:
        self._own = own

    def sum(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.agreed(rl.across_ranks(self._own, "sum"))

    def mean(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return rl.agreed(rl.across_ranks(self._own, "mean"))

    def float(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        return self

    to = cpu = detach = float

    def __len__(self) -> rl.Value:
        return rl.world_size()

    def __getattr__(self, name: str) -> rl.Value:
        return getattr(rl.agreed(rl.derive(self._own, rl.world_size())), name)


def gather(tensor: rl.Value) -> rl.Value:
    rl.collective(None, how="gather")
    if rl.is_count(tensor) and not rl.is_live(tensor):
        return _Counts(tensor)
    return rl.agreed(rl.derive(tensor, rl.world_size()))


def pad_across_processes(tensor: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.collective(None, how="gather")
    return rl.derive(tensor)


def is_compiled_module(module: rl.Value) -> rl.Value:
    return rl.derive()


def is_peft_model(model: rl.Value) -> rl.Value:
    return rl.derive()


def load_checkpoint_in_model(model: rl.Value, checkpoint: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
    rl.load(model, rl.stored())
    rl.cast(model, how="unknown")


def send_to_device(tensor: rl.Value, device: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return tensor


def gather_object(object: rl.Value) -> rl.Value:
    return gather(object)


def reduce(tensor: rl.Value, reduction: rl.Value = "mean", scale: rl.Value = 1.0) -> rl.Value:
    rl.collective(None, how="all_reduce")
    how = reduction if rl.known(scale) and scale == 1 else "other"
    return rl.agreed(rl.across_ranks(rl.own_copy(tensor), how))


def broadcast(tensor: rl.Value, from_process: rl.Value = 0) -> rl.Value:
    rl.collective(None, how="broadcast")
    return rl.replace(tensor, rl.agreed(tensor))


def broadcast_object_list(object_list: rl.Value, from_process: rl.Value = 0) -> rl.Value:
    rl.collective(None, how="broadcast")
    return rl.replace(object_list, rl.unseen())


def wait_for_everyone() -> None:
    rl.collective(None, how="barrier")


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
