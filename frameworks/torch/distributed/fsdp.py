import ranklint as rl

from ..nn.parallel import DataParallel
from . import fsdp as fully_sharded_data_parallel


class FullyShardedDataParallel(DataParallel):
    def __init__(self, module: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> None:
        rl.world(None)
        rl.wrap(module, other=self, how="sharded")
        self.module = module

    def forward(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        if rl.recording():
            rl.reduce(self.module, how="wrapper")
        return self.module(*args, **kwargs)

    def __getattr__(self, name: str) -> rl.Value:
        return getattr(self.module, name)

    def state_dict(self, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.collective(None, how="state_dict")
        return self.parameters()

    def no_sync(self) -> rl.Value:
        return rl.derive()

    clip_grad_norm_ = staticmethod(rl.derive)


def fully_shard(module: rl.Value, **kwargs: rl.Value) -> rl.Value:
    rl.wrap(module, how="sharded")
    return module
