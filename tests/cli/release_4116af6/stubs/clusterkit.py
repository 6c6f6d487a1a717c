import ranklint as rl
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel


def start():
    dist.init_process_group()
    return rl.setting()


def replicate(model, bucket_size=25):
    return DistributedDataParallel(model)


def size():
    return dist.get_world_size()


def is_leader():
    return dist.get_rank() == 0


def average(value):
    rl.collective(None, how="average")
    return rl.agreed(rl.across_ranks(value, "mean"))
