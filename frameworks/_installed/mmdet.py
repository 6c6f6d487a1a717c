"""The base classes of MMDetection 2's detectors, and its `reduce_mean`. All else counts as unseen."""

import ranklint as rl
from torch.nn.module import UnseenNetwork

from . import mmdet as _self

core = utils = dist_utils = models = detectors = base = single_stage = two_stage = mvx_two_stage = _self
_UNSEEN = rl.unseen()


def reduce_mean(tensor: rl.Value) -> rl.Value:
    rl.collective(None, how="all_reduce")
    return rl.agreed(rl.across_ranks(rl.own_copy(tensor), "mean"))


class BaseDetector(UnseenNetwork):
    def forward(self, *args: rl.Value, return_loss: rl.Value = True, **kwargs: rl.Value) -> rl.Value:
        return self.forward_train(*args, **kwargs) if return_loss else self.forward_test(*args, **kwargs)

    def _run_hooks(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        """How a runner would train it, where only a config names it."""
        if not rl.mentions(self, "def forward_train("):
            return
        rl.make_up_training()
        stepper = rl.derive()
        self.train()
        inputs = rl.unseen()
        for _ in range(rl.setting()):
            # A pass begins with the last one's step, so a mode that the forward pass sets lies between two steps.
            rl.step(stepper)
            rl.backward(None, rl.opaque_output(self(return_loss=True, **inputs)))


def __getattr__(name: str) -> rl.Value:
    return BaseDetector if name.endswith("Detector") else rl.member(_UNSEEN, name)
