import ranklint as rl

from ..optim import Optimizer
from . import optim as _self

zero_redundancy_optimizer = post_localSGD_optimizer = _self


class ZeroRedundancyOptimizer(Optimizer):
    """Each rank steps a part of the parameters, and sends it to the others. It reduces no gradient."""

    def __init__(
        self,
        params: rl.Value,
        optimizer_class: rl.Value,
        process_group: rl.Value = None,
        parameters_as_bucket_view: rl.Value = False,
        overlap_with_ddp: rl.Value = False,
        **defaults: rl.Value,
    ) -> None:
        super().__init__(params, defaults)
        self.process_group = process_group
        self._family = optimizer_class._family if rl.is_seen(optimizer_class) else ""

    def step(self, closure: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        loss = super().step(closure)
        rl.collective(self.process_group, how="step, which broadcasts the weights")
        return loss

    def consolidate_state_dict(self, to: rl.Value = 0) -> None:
        rl.collective(self.process_group, how="`consolidate_state_dict`")


class PostLocalSGDOptimizer(Optimizer):
    def __init__(self, optim: rl.Value, averager: rl.Value) -> None:
        self.optim = optim
        self.averager = averager
        self.param_groups = optim.param_groups

    def step(self, closure: rl.Value = None) -> None:
        self.optim.step()
        rl.reduce(self.optim, how="other")
        self.averager.average_parameters(rl.derive())

    def zero_grad(self, set_to_none: rl.Value = True) -> None:
        self.optim.zero_grad()


def __getattr__(name: str) -> rl.Value:
    return rl.unseen()
