"""NNX's modes and streams: ranklint must report just the programs whose dropout comes out wrong."""

import json
from pathlib import Path

PROGRAM = """\
import jax
import optax
from flax import nnx


class Net(nnx.Module):
    def __init__(self, rngs):
        self.dropout = nnx.Dropout(0.5)
        self.layer = nnx.Linear(64, 4, rngs=rngs)

    def __call__(self, x, rngs):
        kept = self.dropout(x, rngs=rngs)
        return self.layer(kept), kept


def loss_of(model, x, rngs):
    output, kept = model(x, {stream})
    return optax.l2_loss(output).mean(), kept


@nnx.jit
def train_step(model, optimizer, x, rngs):
    (loss, kept), grads = nnx.value_and_grad(loss_of, has_aux=True)(model, x, rngs)
    optimizer.update(model, grads)
    return kept


@nnx.jit
def eval_step(model, x, rngs):
    return loss_of(model, x, rngs)


def run(train_loader, test_loader):
    rngs = nnx.Rngs(0)
    model = Net(rngs)
    optimizer = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)
    masks = {{"train": [], "test": []}}
    for epoch in range(2):
        {before_training}
        for x in train_loader:
            masks["train"].append(train_step(model, optimizer, x, rngs).tolist())
        {before_validation}
        for x in test_loader:
            masks["test"].append(eval_step(model, x, rngs)[1].tolist())
    return masks


result = run(*jax.numpy.ones((2, 2, 64)))
"""
RIGHT = {"stream": "rngs", "before_training": "model.train()", "before_validation": "model.eval()"}
# What differs from the right program; the rule; how many steps drop, how many masks they have, how many tests drop.
CASES = {
    "right": ({}, None, (4, 4, 0)),
    "no-train": ({"before_training": "pass"}, "train-in-eval-mode", (2, 3, 0)),
    "no-eval": ({"before_validation": "pass"}, "eval-in-train-mode", (4, 4, 4)),
    "new-stream": ({"stream": "nnx.Rngs(0)"}, "prng-key-reuse", (4, 1, 0)),
    "by-attribute": ({"before_validation": "model.set_attributes(deterministic=True)"}, None, (4, 4, 0)),
}


def test_the_findings_follow_the_measured_masks(ranklint, engines):
    ranklint.write({f"{name}/train.py": PROGRAM.format(**RIGHT | changes) for name, (changes, *_) in CASES.items()})
    found = {finding["path"]: finding["rule"] for finding in ranklint.report(".")["findings"]}
    assert found == {f"{name}/train.py": rule for name, (_, rule, _) in CASES.items() if rule}

    paths = {name: str(ranklint.folder / name / "train.py") for name in CASES}
    results = json.loads(engines(Path(__file__).with_name("run_harm.py"), stdin=json.dumps(list(paths.values()))))
    for name, (*_, expected) in CASES.items():
        steps, tests = (results[paths[name]][phase] for phase in ("train", "test"))
        dropping = [sum(0 in mask for mask in masks) for masks in (steps, tests)]
        assert (dropping[0], len(set(map(tuple, steps))), dropping[1]) == expected, name
