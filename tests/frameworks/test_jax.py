"""Each way to reduce, under each way to map over devices: ranklint must report just the steps that are wrong."""

import json
from pathlib import Path

import pytest

W = 3
# The gradient is the mean of the batch, so with a rate of 1 the right step ends at minus that.
RIGHT = [-(W * 4 - 1.0), -(W * 4.0)]
PROGRAM = """\
import jax
import jax.numpy as jnp
import numpy
import optax
from jax.experimental.shard_map import shard_map
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

optimizer = optax.sgd(1.0)
mesh = Mesh(jax.devices()[:3], ("data",))


def loss_of(weights, batch):
    loss = jnp.mean(optax.squared_error(batch @ weights, -0.5 * jnp.ones(len(batch))))
    return {loss}


def step(weights, batch):
    gradient = jax.grad(loss_of)(weights, batch)
    updates, _ = optimizer.update({gradient}, optimizer.init(weights))
    return optax.apply_updates(weights, updates)


weights = jnp.zeros(2)
batch = jnp.arange({numbers}).reshape(-1, 2)
{call}
"""
SPECS = 'mesh=mesh, in_specs=(P(), P("data")), out_specs=P()'
ON_A_GRID = 'mesh = Mesh(numpy.array(jax.devices()).reshape(3, 2), ("data", "model"))\n'
MAPS = {
    "pmap": 'updated = jax.pmap(step, "data", in_axes=(None, 0))(weights, batch.reshape(-1, 4, 2))',
    "shard_map": f"updated = jax.jit(jax.shard_map(step, {SPECS}))(weights, batch)",
    "unchecked": f"updated = jax.jit(jax.shard_map(step, {SPECS}, check_vma=False))(weights, batch)",
    "experimental": f"updated = jax.jit(shard_map(step, {SPECS}))(weights, batch)",
    "experimental-unchecked": f"updated = jax.jit(shard_map(step, {SPECS}, check_rep=False))(weights, batch)",
    "jit": 'updated = jax.jit(step)(weights, jax.device_put(batch, NamedSharding(mesh, P("data"))))',
}
MAPS |= {f"{mapped}-with-a-model-axis": ON_A_GRID + MAPS[mapped] for mapped in ("shard_map", "unchecked")}
REDUCTIONS = {
    "none": ("loss", "gradient"),
    "pmean-of-gradient": ("loss", 'jax.lax.pmean(gradient, "data")'),
    "psum-of-gradient": ("loss", 'jax.lax.psum(gradient, "data")'),
    "pmean-of-loss": ('jax.lax.pmean(loss, "data")', "gradient"),
    "psum-of-loss": ('jax.lax.psum(loss, "data")', "gradient"),
    "pmean-of-both": ('jax.lax.pmean(loss, "data")', 'jax.lax.pmean(gradient, "data")'),
    "psum-of-loss-pmean-of-gradient": ('jax.lax.psum(loss, "data")', 'jax.lax.pmean(gradient, "data")'),
}
# The step over the right one, in the order of REDUCTIONS. None where the devices differ.
APART = [None, 1, W, None, None, 1, W]
SUMMED = [W, W, W * W, 1, W, 1, W]
FACTORS = {
    "pmap": APART,
    "shard_map": SUMMED,
    "unchecked": APART,
    "experimental": SUMMED,
    "experimental-unchecked": APART,
    "jit": [1],
    "shard_map-with-a-model-axis": SUMMED,
    "unchecked-with-a-model-axis": APART,
}
CASES = {
    (mapped, reduction): factor
    for mapped, factors in FACTORS.items()
    for reduction, factor in zip(REDUCTIONS, factors, strict=False)
}


def program(mapped, reduction):
    loss, gradient = REDUCTIONS[reduction]
    return PROGRAM.format(loss=loss, gradient=gradient, numbers=W * 8.0, call=MAPS[mapped])


@pytest.fixture(scope="module")
def updated(engines, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("jax") / "train.py" for _ in CASES]
    for path, case in zip(paths, CASES, strict=True):
        path.write_text(program(*case))
    answer = engines(Path(__file__).with_name("measure_jax.py"), str(2 * W), stdin=json.dumps(paths, default=str))
    return dict(zip(CASES, json.loads(answer), strict=True))


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_the_findings_follow_the_measured_step(ranklint, updated, case):
    factor, devices = CASES[case], updated[case]
    assert len(devices) == (2 * W if "model-axis" in case[0] else W)
    if factor is None:
        assert devices[0] != pytest.approx(devices[-1])
    else:
        assert devices == [pytest.approx([factor * weight for weight in RIGHT])] * len(devices)

    ranklint.write({"train.py": program(*case)})
    findings = [finding for finding in ranklint.report()["findings"] if finding["severity"] != "advice"]
    # What that function does with its check on has changed between releases, so the model makes no claim.
    if factor == 1 or case[0] == "experimental":
        assert not findings
    elif factor is None:
        assert [finding["rule"] for finding in findings] == ["missing-gradient-sync"]
    else:
        [finding] = findings
        assert ("W times too large" if factor == W else "W^2 times too large") in finding["message"]
