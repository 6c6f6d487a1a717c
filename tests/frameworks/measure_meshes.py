"""Runs random steps on a mesh over gloo, and prints each with its factor and whether it hangs, as a line of JSON.

Usage: measure_meshes.py ROWSxCOLUMNS FIRST_SEED END_SEED
"""

import functools
import inspect
import itertools
import json
import math
import os
import sys
from types import SimpleNamespace

import numpy
import torch
import torch.distributed as dist
from launch import in_processes
from measure_steps import WEIGHTS, factors
from random_meshes import CONSTANTS, MeshWriter
from random_steps import BATCH, FEATURES, OUTPUTS


class Hang(Exception):
    pass


class RollCall:
    """Tells a hang with no time-out. A rank makes a call once all of its group have announced the same one."""

    FINISHED = 0

    def __init__(self):
        self.everyone = dist.new_group()
        self.is_on = False
        for kind, name in enumerate(("barrier", "all_reduce"), start=1):
            setattr(dist, name, self.announcing(getattr(dist, name), kind))

    def announcing(self, collective, kind):
        def call(*args, **kwargs):
            if self.is_on:
                group = inspect.signature(collective).bind(*args, **kwargs).arguments.get("group")
                self.wait_for(kind, dist.get_process_group_ranks(group or dist.group.WORLD))
            return collective(*args, **kwargs)

        return call

    def wait_for(self, kind, members):
        ranks = range(dist.get_world_size())
        own = torch.tensor([kind, *(rank in members for rank in ranks)])
        while True:
            gathered = [torch.empty_like(own) for _ in ranks]
            dist.all_gather(gathered, own, self.everyone)
            calls = [call.tolist() for call in gathered]
            ready = [all(calls[other] == call for other in ranks if call[1 + other]) for call in calls]
            if not any(ready):
                raise Hang
            if ready[dist.get_rank()]:
                return

    def hangs(self, function):
        """The ranks may part ways only after the optimizer's step."""
        try:
            function()
            self.wait_for(self.FINISHED, range(dist.get_world_size()))
        except Hang:
            return True
        finally:
            self.is_on = False
        return False


def dataset(replicas):
    generator = numpy.random.default_rng(0)
    x, y = (torch.tensor(generator.normal(size=(replicas * BATCH, width))) for width in (FEATURES, OUTPUTS))
    flaw = torch.zeros(replicas * BATCH)
    flaw[0] = math.nan
    return torch.utils.data.TensorDataset(x, y, flaw)


def gradient_of_the_mean(expression, names, data):
    weight = torch.tensor(WEIGHTS, requires_grad=True)
    eval(expression, {**names, "out": data.tensors[0] @ weight, "y": data.tensors[1]}).mean().backward()
    return weight.grad.numpy()


def on_each_rank(rank, folder, shape, seeds):
    ranks = math.prod(shape)
    dist.init_process_group("gloo", os.environ["INIT_METHOD"], rank=rank, world_size=ranks)
    torch.set_default_dtype(torch.float64)
    roll_call, stepped = RollCall(), []
    # Each new mesh would open its own connections.
    init_device_mesh = functools.cache(dist.device_mesh.init_device_mesh)

    def after_step(optimizer, *_):
        stepped.append(optimizer.param_groups[0]["params"][0].detach())
        roll_call.is_on = True

    sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(after_step)

    def run(train, data, flags):
        args = SimpleNamespace(
            batch_size=BATCH, weight=CONSTANTS[-1], lr=1.0, size_0=shape[0], size_1=shape[1], **flags
        )
        hangs = roll_call.hangs(lambda: train(args, data, {"weight": torch.tensor(WEIGHTS.T)}))
        everyone = [torch.empty_like(stepped[-1]) for _ in range(ranks)]
        dist.all_gather(everyone, stepped.pop())
        return hangs, [WEIGHTS - own.numpy().T for own in everyone]

    lines = []
    for seed in seeds:
        writer = MeshWriter(seed)
        program = writer.program()
        names = {"__name__": "program"}
        exec(compile(program.source, f"seed {seed}", "exec"), names)
        names["init_device_mesh"] = init_device_mesh
        replicas = math.prod(shape[axis] for axis in writer.data_axes)
        data = dataset(replicas)
        oracles = {"a": gradient_of_the_mean(program.oracles["a"], names, data)}
        runs = []
        for values in itertools.product([False, True], repeat=len(program.flags)):
            flags = dict(zip(program.flags, values, strict=True))
            hangs, applied = run(names["train"], data, flags)
            measured = factors(applied, oracles)
            runs.append({"flags": flags, "hangs": hangs, "factor": measured and measured["a"]})
        sizes = {"W": replicas, **dict(zip(writer.axes, shape, strict=True))}
        lines.append(json.dumps({"seed": seed, "source": program.source, "sizes": sizes, "runs": runs}))
    return lines


if __name__ == "__main__":
    mesh = tuple(map(int, sys.argv[1].split("x")))
    print("\n".join(in_processes(math.prod(mesh), on_each_rank, mesh, range(int(sys.argv[2]), int(sys.argv[3])))[0]))
