"""Communication hooks, and the averaging of weights for local SGD."""

import ranklint as rl

from ..nn.parallel import _StockHook
from . import algorithms as _self

join = ddp_comm_hooks = default_hooks = default = debugging_hooks = debugging = _comm_hooks = _self
model_averaging = averagers = hierarchical_model_averager = utils = _self

allreduce_hook = fp16_compress_hook = bf16_compress_hook = _StockHook("mean")
noop_hook = _StockHook("nothing")
fp16_compress_wrapper = bf16_compress_wrapper = rl.first


class powerSGD_hook:
    powerSGD_hook = batched_powerSGD_hook = _StockHook("mean")
    PowerSGDState = staticmethod(rl.derive)


class post_localSGD_hook:
    post_localSGD_hook = _StockHook("other")
    PostLocalSGDState = staticmethod(rl.derive)


def Join(joinables: rl.Value, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    return rl.join(None)


def average_parameters(params: rl.Value, process_group: rl.Value) -> None:
    rl.collective(process_group, how="all_reduce")
    rl.reduce(None, params, how="other")


average_parameters_or_parameter_groups = average_parameters


class PeriodicModelAverager:
    def __init__(self, period: rl.Value = None, warmup_steps: rl.Value = 0, process_group: rl.Value = None) -> None:
        self.process_group = process_group

    def average_parameters(self, params: rl.Value) -> None:
        average_parameters(params, self.process_group)


class HierarchicalModelAverager(PeriodicModelAverager):
    def __init__(
        self, period_group_size_dict: rl.Value = None, warmup_steps: rl.Value = 0, process_group: rl.Value = None
    ) -> None:
        self.process_group = process_group


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
