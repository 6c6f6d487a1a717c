import ranklint as rl

from ..nn.parallel import DataParallel
from . import fsdp as fully_sharded_data_parallel


class FullyShardedDataParallel(DataParallel):
    def __init__(self, module, *args, **kwargs):
        rl.world(None)
        rl.wrap(module, other=self, how="sharded")
        self.module = module

    def forward(self, *args, **kwargs):
        if rl.recording():
            rl.reduce(self.module, how="wrapper")
        return self.module(*args, **kwargs)

    def __getattr__(self, name):
        return getattr(self.module, name)

    def state_dict(self, *args, **kwargs):
        rl.collective(None, how="state_dict")
        return self.parameters()

    def no_sync(self):
        return rl.derive()

    clip_grad_norm_ = staticmethod(rl.derive)


def fully_shard(module, **kwargs):
    rl.wrap(module, how="sharded")
    return module
