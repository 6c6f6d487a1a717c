"""Pipeline stages, and the schedules that run their forward and backward passes."""

import _groups
import ranklint as rl

from . import pipelining as _self

schedules = stage = _self
_UNSEEN = rl.unseen()


class PipelineStage:
    def __init__(
        self,
        submodule: rl.Value,
        stage_index: rl.Value,
        num_stages: rl.Value,
        device: rl.Value,
        input_args: rl.Value = None,
        output_args: rl.Value = None,
        group: rl.Value = None,
        dw_builder: rl.Value = None,
    ) -> None:
        self.submod, self.stage_index, self.num_stages, self.group = submodule, stage_index, num_stages, group
        # The ranks of a pipeline hold different layers, so they have no gradients to share.
        rl.wrap(submodule, other=self, how="spmd")

    @property
    def is_first(self) -> rl.Value:
        return self.stage_index == 0

    @property
    def is_last(self) -> rl.Value:
        return self.stage_index == self.num_stages - 1

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class _Schedule:
    def _hold(self, stages: rl.Value, passes: rl.Value, loss_fn: rl.Value, is_plain: rl.Value) -> None:
        self._stages, self._n_microbatches, self._loss_fn, self._is_plain = stages, passes, loss_fn, is_plain

    def _forward(self, args: rl.Value, kwargs: rl.Value) -> rl.Value:
        """One pass stands for all the micro-batches. A later stage gets its input from the one before."""
        output = None
        for one in self._stages:
            if rl.is_seen(one):
                _groups.meet(one.group, "pipeline's step")
            output = one.submod(*args, **kwargs) if args else one.submod(rl.derive(), **kwargs)
        return output

    def _loss(self, output: rl.Value, target: rl.Value, losses: rl.Value) -> rl.Value:
        if target is None:
            return rl.derive(output, rl.world_size())
        loss = self._loss_fn(output, target)
        if losses is not None:
            losses.append(loss)
        return loss

    def step(self, *args: rl.Value, target: rl.Value = None, losses: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        kwargs.pop("return_outputs", None)
        output = self._forward(args, kwargs)
        if self._loss_fn is not None and rl.recording():
            loss = rl.as_loss(self._loss(output, target, losses))
            # Unless the schedule divides by the micro-batches, the program has its own way to.
            loss = (
                rl.per_accumulation(loss, self._n_microbatches) if self._is_plain else rl.derive(loss, rl.world_size())
            )
            rl.backward(None, loss, how="accumulates")
        return output

    def eval(self, *args: rl.Value, target: rl.Value = None, losses: rl.Value = None, **kwargs: rl.Value) -> rl.Value:
        was_recording = rl.recording()
        rl.set_recording(False)
        output = self.step(*args, **kwargs)
        if self._loss_fn is not None:
            self._loss(output, target, losses)
        rl.set_recording(was_recording)
        return output

    def __getattr__(self, name: str) -> rl.Value:
        return rl.member(_UNSEEN, name)


class ScheduleGPipe(_Schedule):
    def __init__(
        self, stage: rl.Value, n_microbatches: rl.Value, loss_fn: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        self._hold([stage], n_microbatches, loss_fn, not args and kwargs.get("scale_grads", True))


class ScheduleInterleaved1F1B(_Schedule):
    def __init__(
        self, stages: rl.Value, n_microbatches: rl.Value, loss_fn: rl.Value = None, *args: rl.Value, **kwargs: rl.Value
    ) -> None:
        self._hold(stages, n_microbatches, loss_fn, not args and kwargs.get("scale_grads", True))


Schedule1F1B = ScheduleGPipe
ScheduleLoopedBFS = ScheduleInterleavedZeroBubble = ScheduleZBVZeroBubble = ScheduleDualPipeV = ScheduleInterleaved1F1B


def __getattr__(name: str) -> rl.Value:
    return rl.member(_UNSEEN, name)
