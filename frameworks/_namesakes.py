"""Classes and functions of libraries that have no model. They stand in only where the source is out of sight."""

import ranklint as rl
from torch.amp import GradScaler
from torch.nn.utils import clip_grad_norm_


class NativeScaler:
    """One call runs the backward pass and the step, with a loss scale."""

    def __init__(self, *args: rl.Value, **kwargs: rl.Value) -> None:
        self._scaler = GradScaler()

    def __call__(
        self,
        loss: rl.Value,
        optimizer: rl.Value,
        clip_grad: rl.Value = None,
        clip_mode: rl.Value = "norm",
        parameters: rl.Value = None,
        create_graph: rl.Value = False,
        need_update: rl.Value = True,
    ) -> None:
        self._scaler.scale(loss).backward()
        if not need_update:
            return
        if clip_grad is not None:
            self._scaler.unscale_(optimizer)
            clip_grad_norm_(parameters, clip_grad)
        self._scaler.step(optimizer)
        self._scaler.update()
