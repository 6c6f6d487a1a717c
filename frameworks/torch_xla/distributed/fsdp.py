from torch.distributed.fsdp import FullyShardedDataParallel

XlaFullyShardedDataParallel = FullyShardedDataParallel


def checkpoint_module(module):
    return module
