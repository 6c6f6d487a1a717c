"""The models against the installed frameworks: no public name is harmless unasked, and what waits is collective."""

import ast
import json
import re
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
MODELS = HERE.parents[1] / "frameworks"
MODEL_OF_OBJECT = {
    "accelerate.Accelerator()": ["accelerate/__init__.py"],
    "lightning.Fabric(devices=2)": ["lightning/fabric.py"],
    "lightning.Trainer(devices=2)": ["lightning/fabric.py", "lightning/pytorch.py"],
    "transformers.Trainer()": ["transformers/trainer.py"],
}
# Hooks that no model calls. Like any method that nothing calls, they are still checked on their own.
NOT_CALLED = {
    *("on_exception", "on_load_checkpoint", "on_sanity_check_start", "on_sanity_check_end"),
    *("on_before_batch_transfer", "on_after_batch_transfer", "on_validation_model_zero_grad"),
    *("on_init_end", "on_predict", "on_prediction_step", "on_push_begin"),
}
# Names that the models do not follow to the object that they stand for.
UNFOLLOWED_ALIASES = (
    "flax.linen.module.",
    "flax.nnx.",
    "torch.distributed.nn.",
    "torch.multiprocessing.spawn.",
    "transformers.models.",
)
SETUP = """\
import accelerate, lightning, torch, torchmetrics, transformers
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch.distributed.checkpoint.state_dict import get_model_state_dict
from torch.distributed.fsdp import fully_shard
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.parallel import DistributedDataParallel

def ones(count=2):
    return torch.ones(count)

def infer(network):
    with torch.no_grad():
        network(torch.ones(2, 2))

net = torch.nn.Linear(2, 2)
ddp = DistributedDataParallel(torch.nn.Linear(2, 2))
sharded = fully_shard(torch.nn.Linear(2, 2))
zero = ZeroRedundancyOptimizer(net.parameters(), torch.optim.SGD, lr=1.0)
metric = torchmetrics.MeanMetric()
own_metric = torchmetrics.MeanMetric(sync_on_compute=False)
accelerator = accelerate.Accelerator(cpu=True)
project = accelerate.utils.ProjectConfiguration("named", automatic_checkpoint_naming=True)
naming = accelerate.Accelerator(cpu=True, project_config=project)
cluster = lightning.fabric.plugins.environments.TorchElasticEnvironment()
fabric = lightning.Fabric(accelerator="cpu", devices=2, strategy="ddp", plugins=[cluster])
fabric.launch()
trainer = transformers.Trainer(torch.nn.Linear(2, 2), transformers.TrainingArguments("out", use_cpu=True))
"""
CALLS = [
    "dist.all_reduce(ones())",
    "dist.all_reduce_coalesced([ones()])",
    "dist.reduce(ones(), 0)",
    "dist.broadcast(ones(), 1)",
    "dist.broadcast_object_list([1], 1)",
    "dist.all_gather([ones(), ones()], ones())",
    "dist.all_gather_into_tensor(ones(4), ones())",
    "dist.all_gather_object([0, 0], 1)",
    "dist.reduce_scatter_tensor(ones(), ones(4))",
    "dist.all_to_all_single(ones(), ones())",
    "dist.scatter_object_list([0], [1, 2], src=1)",
    "dist.barrier()",
    "dist.get_backend()",
    "dist.get_world_size()",
    "dist.is_initialized()",
    "DistributedDataParallel(torch.nn.Linear(2, 2))",
    "DistributedDataParallel(torch.nn.Linear(2, 2), init_sync=False)",
    "ddp.state_dict()",
    "infer(ddp)",
    "get_model_state_dict(ddp)",
    "fully_shard(torch.nn.Linear(2, 2))",
    "sharded.state_dict()",
    "sharded.set_gradient_divide_factor(1.0)",
    "sharded.set_requires_gradient_sync(True)",
    "infer(sharded)",
    "zero.step()",
    "zero.consolidate_state_dict()",
    "dcp.save({'x': ones()}, checkpoint_id='saved')",
    "dcp.load({'x': ones()}, checkpoint_id='saved')",
    "dcp.load({'x': ones()}, checkpoint_id='saved', no_dist=True)",
    "metric.update(ones())",
    "metric(ones())",
    "metric.compute()",
    "metric.reset()",
    "own_metric.compute()",
    "accelerator.gather(ones())",
    "accelerator.gather_for_metrics(ones())",
    "accelerator.pad_across_processes(ones())",
    "accelerator.reduce(ones())",
    "accelerator.wait_for_everyone()",
    "accelerator.check_trigger()",
    "accelerator.set_trigger()",
    "accelerator.unwrap_model(ddp)",
    "accelerator.get_state_dict(ddp)",
    "accelerator.save({}, 'one.pt')",
    "accelerator.save_model(net, 'model')",
    "accelerator.save_state('state')",
    "accelerator.free_memory()",
    "naming.save_state()",
    "fabric.barrier()",
    "fabric.broadcast(1)",
    "fabric.all_gather(ones())",
    "fabric.all_reduce(ones())",
    "fabric.save('fabric.pt', {})",
    "fabric.load('fabric.pt')",
    "fabric.to_device(ones())",
    "fabric.log('loss', 1)",
    "trainer.is_world_process_zero()",
    "trainer.save_model('trained')",
    "trainer.save_state()",
    "trainer.save_metrics('train', {})",
]


@pytest.fixture(scope="module")
def real(engines):
    return json.loads(engines(HERE / "measure_drift.py", stdin=json.dumps({"setup": SETUP, "calls": CALLS})))


def names_in(paths):
    """What these models define, and what they list as harmless."""
    names = set()
    for path in paths:
        tree = ast.parse(path.read_text())
        for scope in (tree, *(node for node in tree.body if isinstance(node, ast.ClassDef))):
            for node in scope.body:
                if isinstance(node, ast.FunctionDef | ast.ClassDef):
                    names.add(node.name)
                elif isinstance(node, ast.ImportFrom):
                    names.update(alias.asname or alias.name for alias in node.names)
                elif isinstance(node, ast.Assign):
                    targets = [ast.unparse(target) for target in node.targets]
                    names.update(node.value.value.split() if targets == ["_HARMLESS"] else targets)
    return names


def lines_with(event, ranklint, program):
    ranklint.write({"probe.py": program})
    trace = ranklint("trace", "probe.py").stdout
    return {int(line) for line in re.findall(rf"^\s*{event} .*? at probe\.py:(\d+)", trace, re.MULTILINE)}


def test_each_public_name_of_a_modelled_object_leads_to_its_model(engines, ranklint):
    packages = ["accelerate", "flax", "jax", "lightning", "optax", "torch", "transformers"]
    aliases = json.loads(engines(HERE / "find_aliases.py", *packages))
    assert aliases["torch.amp.GradScaler"] == "torch.GradScaler"
    pairs = [pair for pair in aliases.items() if not pair[0].startswith(UNFOLLOWED_ALIASES)]
    tests = "".join(f"if {alias} is not {modelled}: torch.distributed.barrier()\n" for alias, modelled in pairs)
    differing = lines_with(
        "collective", ranklint, f"import {', '.join(packages)}\ntorch.distributed.barrier()\n{tests}"
    )
    assert 2 in differing
    assert not [pair for line, pair in enumerate(pairs, start=3) if line in differing]


def test_a_name_is_modelled_or_listed_as_harmless_or_unseen(real, ranklint):
    assert "all_reduce" in real["modules"]["torch.distributed"]
    assert "torch.distributed.fsdp" in real["modules"]
    models = {made: [MODELS / path for path in paths] for made, paths in MODEL_OF_OBJECT.items()}
    for module in real["modules"]:
        stem = MODELS / module.replace(".", "/")
        models[module] = [path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.exists()]
    passed_over, count = [], 0
    for owner, names in {**real["modules"], **real["objects"]}.items():
        others = sorted(set(names) - names_in(models[owner]))
        calls = "".join(f"owner.{name}(torch.nn.Linear(2, 2))\n" for name in others)
        program = f"import accelerate, lightning, torch, transformers\nowner = {owner}\n{calls}"
        unseen = lines_with("escape", ranklint, program) | lines_with("watch", ranklint, program)
        passed_over += [f"{owner}.{name}" for line, name in enumerate(others, start=3) if line not in unseen]
        count += len(others)
    assert count
    assert not passed_over


@pytest.mark.parametrize(
    ("base", "steps", "run"),
    [
        ("lightning.LightningModule", True, "drive(lightning.Trainer(devices=2), Probe())"),
        ("lightning.Callback", False, "drive(lightning.Trainer(devices=2, callbacks=[Probe()]), Steps())"),
        ("transformers.TrainerCallback", False, "transformers.Trainer(callbacks=[Probe()]).train()"),
    ],
)
def test_a_trainer_calls_each_hook(real, ranklint, base, steps, run):
    hooks = [name for name in real["hooks"][base.partition(".")[2]] if name.startswith("on_")]
    lines = [
        "import lightning, torch, transformers",
        "def drive(trainer, net): trainer.fit(net); trainer.test(net); trainer.predict(net)",
        "class Steps(lightning.LightningModule):",
        "    def training_step(self, batch, index): return batch.mean()",
        "    validation_step = test_step = predict_step = training_step",
        f"class Probe({'Steps' if steps else base}):",
    ]
    first = len(lines) + 1
    lines += [f"    def {hook}(self, *args, **kwargs): torch.distributed.barrier()" for hook in hooks]
    ranklint.write({"probe.py": "\n".join([*lines, run, "torch.distributed.barrier()", ""])})
    # What follows the script's last line is run on its own.
    script = ranklint("trace", "probe.py").stdout.partition(f"at probe.py:{len(lines) + 2}\n")[0]
    called = {int(line) for line in re.findall(r"collective .*? at probe\.py:(\d+)", script)}
    assert {hook for line, hook in enumerate(hooks, start=first) if line not in called} == NOT_CALLED & set(hooks)


def test_a_call_waits_for_the_other_rank_exactly_if_its_model_is_collective(real, ranklint):
    ranklint.write(
        {
            f"call_{number}.py": f"{SETUP}dist.init_process_group()\nif dist.get_rank() == 0:\n    {call}\n"
            for number, call in enumerate(CALLS)
        }
    )
    hanging = {one["path"] for one in ranklint.report(".")["findings"] if one["rule"] == "rank-divergent-collective"}
    assert set(real["waits"].values()) == {True, False}
    assert {call: f"call_{number}.py" in hanging for number, call in enumerate(CALLS)} == real["waits"]
