"""Runs random steps in a real framework, and prints each with the factor of each term, as a line of JSON.

Usage: measure_steps.py pytorch|tensorflow FIRST_SEED END_SEED
"""

import itertools
import json
import os
import sys
from types import SimpleNamespace

import numpy
import random_steps
from launch import in_processes, logical_devices
from random_steps import BATCH, FEATURES, OUTPUTS, RANKS, SETTINGS


def make_inputs():
    generator = numpy.random.default_rng(0)
    samples = RANKS * BATCH
    data = {
        "x": generator.normal(size=(samples, FEATURES)),
        "y": generator.normal(size=(samples, OUTPUTS)),
        "labels": generator.integers(OUTPUTS, size=samples),
        # Half of each row, so that a count of tokens is a multiple of the batch size.
        "mask": generator.permuted(numpy.tile([0.0, 1.0], (samples, OUTPUTS // 2)), axis=1),
    }
    return data, generator.normal(size=(FEATURES, OUTPUTS)) / FEATURES


DATA, WEIGHTS = make_inputs()


def factors(applied, oracles):
    """The c of each term in `applied = sum of c * oracle`; None if there are no such numbers, or the ranks differ."""
    basis = numpy.stack([gradient.ravel() for gradient in oracles.values()], axis=1)
    assert numpy.linalg.matrix_rank(basis) == len(oracles)
    solution = numpy.linalg.lstsq(basis, applied[0].ravel())[0]
    error = max(numpy.linalg.norm(basis @ solution - own.ravel()) for own in applied)
    return dict(zip(oracles, solution, strict=True)) if error < 1e-6 * numpy.linalg.norm(applied[0]) else None


def measure(writer, seeds, step, oracle, **settings):
    """`step` gives each rank's weights after the program has run, `oracle` the gradient of an expression's mean."""
    for seed in seeds:
        program = writer(seed).program()
        names = {"__name__": "program"}
        exec(compile(program.source, f"seed {seed}", "exec"), names)
        oracles = {term: oracle(expression, names) for term, expression in program.oracles.items()}
        runs = []
        for values in itertools.product([False, True], repeat=len(program.flags)):
            flags = dict(zip(program.flags, values, strict=True))
            after = step(names["train"], SimpleNamespace(**SETTINGS, **settings, **flags))
            assert len(after) == RANKS
            runs.append({"flags": flags, "factors": factors([WEIGHTS - own for own in after], oracles)})
        yield json.dumps({"seed": seed, "source": program.source, "terms": list(oracles), "runs": runs})


def in_pytorch(rank, folder, seeds):
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo", os.environ["INIT_METHOD"], rank=rank, world_size=RANKS)
    torch.set_default_dtype(torch.float64)
    data = {name: torch.tensor(values) for name, values in DATA.items()}
    weights = {"weight": torch.tensor(WEIGHTS.T)}

    def step(train, args):
        own = train(args, torch.utils.data.TensorDataset(*data.values()), weights).weight.detach()
        everyone = [torch.empty_like(own) for _ in range(RANKS)]
        dist.all_gather(everyone, own)
        return [weight.numpy().T for weight in everyone]

    def oracle(expression, names):
        net = torch.nn.Linear(FEATURES, OUTPUTS, bias=False)
        net.load_state_dict(weights)
        eval(expression, {**names, **data, "net": net, "out": net(data["x"])}).mean().backward()
        return net.weight.grad.numpy().T

    return list(measure(random_steps.PyTorchWriter, seeds, step, oracle))


def in_tensorflow(seeds):
    devices = logical_devices(RANKS)
    import keras
    import tensorflow as tf

    keras.config.set_floatx("float64")
    keras.config.set_dtype_policy("float64")
    # One for all programs, since each new strategy would number its collectives from the start again.
    strategy = tf.distribute.MirroredStrategy(devices)
    data = {name: tf.constant(values) for name, values in DATA.items()}

    def step(train, args):
        model = train(args, tf.data.Dataset.from_tensor_slices(tuple(data.values())), lambda *_, **__: WEIGHTS.copy())
        return [weight.numpy() for weight in strategy.experimental_local_results(model.kernel.value)]

    def oracle(expression, names):
        weight = tf.Variable(WEIGHTS.copy())
        model = SimpleNamespace(trainable_variables=[weight])
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(eval(expression, {**names, **data, "model": model, "out": data["x"] @ weight}))
        return tape.gradient(loss, weight).numpy()

    return list(measure(random_steps.TensorFlowWriter, seeds, step, oracle, strategy=strategy))


if __name__ == "__main__":
    chosen = range(int(sys.argv[2]), int(sys.argv[3]))
    print("\n".join(in_processes(RANKS, in_pytorch, chosen)[0] if sys.argv[1] == "pytorch" else in_tensorflow(chosen)))
