import ranklint as rl
from torch.distributed.fsdp import FullyShardedDataParallel

XlaFullyShardedDataParallel = FullyShardedDataParallel


def checkpoint_module(module: rl.Value) -> rl.Value:
    return module
