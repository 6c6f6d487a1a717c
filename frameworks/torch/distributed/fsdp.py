import ranklint as rl

from ..amp import GradScaler as ShardedGradScaler
from ..nn.module import Module
from ..nn.parallel import DataParallel
from ..nn.utils import clip_grad_norm_
from . import fsdp as _self

fully_sharded_data_parallel = sharded_grad_scaler = _self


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

    def clip_grad_norm_(self, max_norm: rl.Value, norm_type: rl.Value = 2.0, groups: rl.Value = None) -> rl.Value:
        # Only XLA's wrapper takes groups.
        rl.collective(groups, how="all_reduce")
        return clip_grad_norm_(self.parameters(), max_norm)

    @staticmethod
    def optim_state_dict(*args: rl.Value, **kwargs: rl.Value) -> rl.Value:
        rl.collective(None, how="state_dict")
        return rl.derive()

    full_optim_state_dict = summon_full_params = optim_state_dict
    state_dict_type = set_state_dict_type = optim_state_dict_to_load = staticmethod(rl.derive)


def fully_shard(module: rl.Value, **kwargs: rl.Value) -> rl.Value:
    """FSDP 2 changes the module in place, so each of its forward passes announces the reduction."""
    rl.world(None)
    rl.wrap(module, how="sharded")
    if rl.is_seen(module) and isinstance(module, Module):
        module._is_sharded = True
    return module
