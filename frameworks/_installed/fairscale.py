"""FairScale's wrappers, which average, and its groups, which are as Megatron's. All else counts as unseen."""

import ranklint as rl
from torch.distributed import fsdp as _fsdp
from torch.nn.parallel import DistributedDataParallel

from . import fairscale as _self
from . import megatron as _megatron

nn = data_parallel = fully_sharded_data_parallel = sharded_ddp = model_parallel = initialize = _self
_UNSEEN = rl.unseen()


get_data_parallel_group = _megatron.get_data_parallel_group
get_data_parallel_world_size = _megatron.get_data_parallel_world_size
get_data_parallel_rank = _megatron.get_data_parallel_rank
get_model_parallel_group, get_model_parallel_world_size, get_model_parallel_rank = _megatron._questions("tp")


def initialize_model_parallel(
    model_parallel_size_: rl.Value, pipeline_length: rl.Value = 1, **kwargs: rl.Value
) -> None:
    _megatron.initialize_model_parallel(model_parallel_size_, pipeline_length)


class FullyShardedDataParallel(_fsdp.FullyShardedDataParallel):
    def __init__(self, module: rl.Value, process_group: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> None:
        # Its options decide whether it makes new parameters, and when it gathers them.
        super().__init__(module, process_group=process_group, sharding_strategy=rl.setting())

    def set_gradient_divide_factors(self, pre: rl.Value, post: rl.Value, recursive: rl.Value) -> None:
        rl.wrap(self.module, other=self, amount=pre * post, how="sharded")


class ShardedDataParallel(DistributedDataParallel):
    def __init__(
        self,
        module: rl.Value,
        sharded_optimizer: rl.Value,
        process_group: rl.Value = None,
        broadcast_buffers: rl.Value = True,
        sync_models_at_startup: rl.Value = True,
        *args: rl.Value,
        **kwargs: rl.Value,
    ) -> None:
        super().__init__(
            module, process_group=process_group, broadcast_buffers=broadcast_buffers, init_sync=sync_models_at_startup
        )


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
