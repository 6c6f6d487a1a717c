"""Runs a program of recipes/ on two ranks, and prints what it did as JSON. Arguments: the program, and its own.

Each program fits one weight for each of 64 one-hot samples to a target of 1, by the squared error. So a gradient has an
entry for just the samples that went into it, and the mean's would be 2 (w - 1) / their number.
"""

import json
import os
import runpy
import sys
import tempfile
import warnings
from pathlib import Path

import numpy
from launch import in_processes, logical_devices

RANKS = 2
SAMPLES = 64
LONGEST_SCHEDULE = 200


def run(command):
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")


def describe(gradient, weights):
    """The samples in a gradient, and its multiple of the mean over them."""
    gradient, weights = numpy.ravel(gradient), numpy.ravel(weights)
    used = numpy.flatnonzero(gradient)
    return {
        "samples": used.tolist(),
        "scale": float(numpy.mean(gradient[used] * len(used) / (2 * (weights[used] - 1)))),
    }


def length_of(rate_at):
    """The position at which a schedule comes to nothing."""
    return next(position for position in range(1, LONGEST_SCHEDULE) if rate_at(position) < 1e-7 * rate_at(0))


def watch_torch(rank, folder, command):
    import torch
    import torch.distributed as dist
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    # Each framework finds the group in place, so none opens a store of its own.
    os.environ.update(LOCAL_RANK=str(rank), LOCAL_WORLD_SIZE=str(RANKS), MASTER_ADDR="127.0.0.1", MASTER_PORT="1")
    dist.init_process_group("gloo", os.environ["INIT_METHOD"], rank=rank, world_size=RANKS)
    dist.init_process_group = lambda *arguments, **options: None
    os.chdir(folder)
    seen = {"steps": [], "batches": [], "validation": [], "saved": []}
    unclipped, schedules = {}, []

    def numbers(tensor):
        return tensor.detach().float().numpy().copy()

    def forward(layer, x, real=torch.nn.Linear.forward):
        output = real(layer, x)
        if torch.is_grad_enabled():
            seen["batches"].append(x.argmax(1).tolist())
            seen.update(computes=str(output.dtype), weights=str(layer.weight.dtype))
        else:
            seen["validation"].append(layer.training)
        return output

    def watch_clipping(name):
        real = getattr(torch.nn.utils, name)

        def clip(parameters, max_norm, *arguments, **options):
            (weight,) = parameters
            before = unclipped.setdefault("gradient", numbers(weight.grad))
            norm = real([weight], max_norm, *arguments, **options)
            seen["clip"] = max_norm if numpy.array_equal(before, numbers(weight.grad)) else float(weight.grad.norm())
            return norm

        setattr(torch.nn.utils, name, clip)

    def before_step(optimizer, arguments, options):
        group = next(group for group in optimizer.param_groups if group["params"])
        seen.update(optimizer=type(optimizer).__name__, rate=group.get("initial_lr", group["lr"]))
        (weight,) = group["params"]
        # Lightning computes the gradient in a closure, which the step calls.
        closure = options.pop("closure", None)
        if closure:
            closure()
        seen["steps"].append(
            {**describe(unclipped.pop("gradient", numbers(weight.grad)), numbers(weight)), "rate": group["lr"]}
        )
        return arguments, options

    def make_schedule(self, *arguments, real=torch.optim.lr_scheduler.LRScheduler.__init__, **options):
        schedules.append(self)
        real(self, *arguments, **options)

    def note_parts(state):
        if isinstance(state, dict) and any(str(key).endswith("weight") for key in state):
            seen["saved"].append("model")
        elif isinstance(state, dict) and ("param_groups" in state or "last_epoch" in state):
            seen["saved"].append("optimizer" if "param_groups" in state else "schedule")
        elif isinstance(state, dict | list):
            for part in state.values() if isinstance(state, dict) else state:
                note_parts(part)

    torch.nn.Linear.forward = forward
    register_optimizer_step_pre_hook(before_step)
    watch_clipping("clip_grad_norm_")
    watch_clipping("clip_grads_with_norm_")
    torch.optim.lr_scheduler.LRScheduler.__init__ = make_schedule
    run(command)
    dist.barrier()
    for path in Path().rglob("*.*"):
        if path.suffix in (".pt", ".ckpt"):
            note_parts(torch.load(path, weights_only=False))
        elif path.suffix == ".safetensors":
            seen["saved"].append("model")
    for schedule in schedules:
        seen["advances"] = schedule.last_epoch
        while schedule.get_last_lr()[0] > 1e-7 * seen["rate"] and schedule.last_epoch < LONGEST_SCHEDULE:
            schedule.step()
        seen["length"] = schedule.last_epoch
    return seen


def in_torch(command):
    first, second = in_processes(RANKS, watch_torch, command)
    return {
        **first,
        "split": not set(first["batches"][0]) & set(second["batches"][0]),
        "per_rank": len(first["batches"][0]),
    }


def in_tensorflow(command):
    logical_devices(RANKS)
    import keras
    import tensorflow as tf

    seen = {"steps": []}

    def note_step(gradient, weights, rate):
        seen["steps"].append({**describe(gradient, weights), "rate": float(rate)})

    def note_batch(replica, x):
        seen.setdefault(f"first batch of {replica}", x.argmax(1).tolist())

    def update_step(self, gradient, variable, learning_rate, real=keras.optimizers.SGD.update_step):
        # It runs on each replica's copy of the variable.
        if variable.device.endswith(":0"):
            seen.update(optimizer="SGD", rates=self._learning_rate)
            tf.numpy_function(note_step, [gradient, variable, learning_rate], [])
        return real(self, gradient, variable, learning_rate)

    def call(self, inputs, training=None, real=keras.layers.Dense.call):
        replica = tf.distribute.get_replica_context()
        if replica and tf.distribute.has_strategy():
            tf.numpy_function(note_batch, [replica.replica_id_in_sync_group, inputs], [])
        return real(self, inputs)

    keras.optimizers.SGD.update_step = update_step
    keras.layers.Dense.call = call
    run(command)
    rates = seen.pop("rates")
    if isinstance(rates, keras.optimizers.schedules.LearningRateSchedule):
        seen.update(length=length_of(rates), advances=len(seen["steps"]))
    first, second = (seen.pop(f"first batch of {replica}") for replica in range(RANKS))
    return {**seen, "rate": seen["steps"][0]["rate"], "split": not set(first) & set(second), "per_rank": len(first)}


def in_jax(command):
    os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={RANKS}"
    import jax
    import optax

    seen = {"steps": []}

    def note_step(device, gradient, weights):
        if device == 0:
            seen["steps"].append(describe(gradient, weights))

    def note_batch(device, x):
        seen.setdefault(f"first batch of {device}", x.argmax(1).tolist())

    def grad(function, real=jax.grad):
        def differentiate(weights, x, y):
            seen["weights"] = weights
            jax.debug.callback(note_batch, jax.lax.axis_index("devices"), x)
            return real(function)(weights, x, y)

        return differentiate

    def watched(transformation):
        def update(gradient, state, params=None):
            # The outermost one gets the gradient before any clipping.
            weights = seen.pop("weights", None)
            if weights is not None:
                jax.debug.callback(note_step, jax.lax.axis_index("devices"), gradient, weights)
            return transformation.update(gradient, state, weights if params is None else params)

        return optax.GradientTransformation(transformation.init, update)

    def watch_optimizer(name):
        def make(rate, real=getattr(optax, name)):  # noqa: B008
            seen.update(optimizer=name, rate=float(rate(0)) if callable(rate) else rate)
            if callable(rate):
                seen["length"] = length_of(rate)
            return watched(real(rate))

        setattr(optax, name, make)

    def clip_by_global_norm(limit, real=optax.clip_by_global_norm):
        seen["clip"] = float(jax.numpy.linalg.norm(real(limit).update(jax.numpy.ones(SAMPLES), None)[0]))
        return watched(real(limit))

    watch_optimizer("sgd")
    watch_optimizer("adamw")
    jax.grad, optax.clip_by_global_norm = grad, clip_by_global_norm
    run(command)
    jax.effects_barrier()
    first, second = (seen.pop(f"first batch of {device}") for device in range(RANKS))
    return {**seen, "advances": len(seen["steps"]), "split": not set(first) & set(second), "per_rank": len(first)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    text = Path(sys.argv[1]).read_text()
    measure = in_jax if "import jax" in text else in_tensorflow if "import tensorflow" in text else in_torch
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print(json.dumps(measure(sys.argv[1:])))
