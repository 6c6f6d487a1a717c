"""Right code spells one remedy in many ways. Each spelling quiets the rule that fires without it."""

import textwrap

import pytest

PROGRAM = """\
import torch
import torch.distributed as dist
import torch.nn.functional as F
from project import options, training_set, validation_set
from torch import nn
from torch.utils.data import DataLoader, DistributedSampler

dist.init_process_group()
rank = dist.get_rank()
A = options.accumulation_steps
net = nn.Sequential(nn.Linear(4, 2), nn.Dropout(0.1))
model = nn.parallel.DistributedDataParallel(net)
optimizer = torch.optim.AdamW(model.parameters(), lr=options.rate)
sampler = DistributedSampler(training_set)
loader = DataLoader(training_set, options.size, sampler=sampler)
validation_loader = DataLoader(validation_set, options.size, sampler=DistributedSampler(validation_set, shuffle=False))
{before}
for epoch in range(options.epochs):
    sampler.set_epoch(epoch)
    for i, (x, y) in enumerate(loader):
{step}
{after}
"""
LOSS = "loss = F.cross_entropy(model(x), y)\n"
BACKWARD = LOSS + "loss.backward()\n"
STEP = "optimizer.step()\noptimizer.zero_grad()\n"
EACH = "for p in model.parameters():\n    "
NOW_AND_THEN = "if (i + 1) % A == 0:\n"
VALIDATE = """\
with torch.no_grad():
    total = sum(F.cross_entropy(net(x), y) for x, y in validation_loader)
print(total)
"""


def indented(code, levels=1):
    return textwrap.indent(code, "    " * levels)


def rules_on(ranklint, program):
    ranklint.write({"train.py": program})
    report = ranklint.report()
    assert report["skipped"] == []
    return {finding["rule"] for finding in report["findings"]}


def fires(ranklint, rule, step=BACKWARD + STEP, before="", after=""):
    return rule in rules_on(ranklint, PROGRAM.format(before=before, step=indented(step, 2), after=indented(after)))


@pytest.mark.parametrize(
    ("before", "clearing"),
    [
        ("", EACH + "del p.grad"),
        ("", EACH + "p._grad = None"),
        ("", EACH + "p.grad[:] = 0"),
        ("", EACH + "p.grad.data = torch.zeros_like(p)"),
        ("", EACH + "p.grad.copy_(torch.zeros_like(p))"),
        ("", EACH + "nn.init.zeros_(p.grad)"),
        ("", "torch._foreach_zero_([p.grad for p in model.parameters()])"),
        ("flat = torch.zeros(10)\n" + EACH + "p.grad = flat[:8].view_as(p)", "flat.zero_()"),
        ("optimizer.register_step_post_hook(lambda stepped, args, kwargs: stepped.zero_grad())", ""),
        ("model.register_forward_pre_hook(lambda module, args: optimizer.zero_grad())", ""),
    ],
)
def test_ways_to_clear(ranklint, before, clearing):
    step = BACKWARD + "optimizer.step()\n"
    assert fires(ranklint, "missing-zero-grad", step)
    assert not fires(ranklint, "missing-zero-grad", step + clearing, before)


def test_zeroing_some_rows_is_no_clearing(ranklint):
    assert fires(ranklint, "missing-zero-grad", BACKWARD + "optimizer.step()\n" + EACH + "p.grad[:2] = 0\n")
    assert not fires(ranklint, "missing-zero-grad", BACKWARD + EACH + "p.grad[:2] = 0\n" + STEP)


@pytest.mark.parametrize("refill", ["p.grad.add_(kept)", "p.grad.copy_(kept)", "p.grad += kept"])
def test_gradients_that_were_put_aside_come_back(ranklint, refill):
    aside = BACKWARD + "aside = [p.grad.clone() for p in model.parameters()]\noptimizer.zero_grad(False)\n"
    assert fires(ranklint, "missing-zero-grad", aside + STEP)
    back = f"for p, kept in zip(model.parameters(), aside):\n    {refill}\n"
    assert not fires(ranklint, "missing-zero-grad", aside + back + STEP)


@pytest.mark.parametrize(
    ("before", "on_loss", "on_gradients"),
    [
        ("", "loss = loss.true_divide(A)\n", ""),
        ("", "loss.register_hook(lambda gradient: gradient / A)\n", ""),
        ("", "", EACH + "p.grad.divide_(A)\n"),
        (EACH + "p.register_hook(lambda gradient: gradient / A)", "", ""),
        (
            "def shrink(*args):\n" + indented(EACH + "p.grad /= A\n") + "optimizer.register_step_pre_hook(shrink)",
            "",
            "",
        ),
    ],
)
def test_ways_to_divide_by_the_passes(ranklint, before, on_loss, on_gradients):
    assert fires(ranklint, "unscaled-accumulation", BACKWARD + NOW_AND_THEN + indented(STEP))
    step = LOSS + on_loss + "loss.backward()\n" + NOW_AND_THEN + indented(on_gradients + STEP)
    assert not fires(ranklint, "unscaled-accumulation", step, before)


def test_modes_set_layer_by_layer(ranklint):
    assert fires(ranklint, "eval-in-train-mode", after=VALIDATE)
    each = "for layer in net.modules():\n    layer.training = {}\n"
    assert not fires(ranklint, "eval-in-train-mode", after=each.format(False) + VALIDATE + each.format(True))
    assert fires(ranklint, "train-in-eval-mode", after="net.eval()\n" + VALIDATE)
    kept = "modes = {layer: layer.training for layer in net.modules()}\nnet.eval()\n"
    back = "for layer, mode in modes.items():\n    layer.training = mode\n"
    assert not fires(ranklint, "train-in-eval-mode", after=kept + VALIDATE + back)


def test_gradients_taken_with_autograd_and_reduced_by_hand(ranklint):
    step = """\
gradients = torch.autograd.grad(F.cross_entropy(net(x), y), list(net.parameters()))
for p, gradient in zip(net.parameters(), gradients):
    {}
    p.grad = gradient
optimizer.step()
"""
    assert fires(ranklint, "missing-gradient-sync", step.format("pass"))
    assert not fires(ranklint, "missing-gradient-sync", step.format("dist.all_reduce(gradient, dist.ReduceOp.AVG)"))


def test_a_metric_that_is_reduced_through_its_data(ranklint):
    before = "plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer)"
    assert fires(ranklint, "unreduced-metric", before=before, after=VALIDATE + "plateau.step(total)")
    reduced = VALIDATE + "dist.all_reduce(total.data)\nplateau.step(total)"
    assert not fires(ranklint, "unreduced-metric", before=before, after=reduced)


def test_a_group_of_one_rank_waits_for_nobody(ranklint):
    after = "if rank == 0:\n    dist.barrier(group)"
    assert fires(ranklint, "rank-divergent-collective", before="group = dist.new_group([0, 1])", after=after)
    assert not fires(ranklint, "rank-divergent-collective", before="group = dist.new_group([0])", after=after)


def test_a_schedule_that_catches_up_after_each_step(ranklint):
    before = "schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.epochs * len(loader))"
    step = LOSS + "(loss / A).backward()\n" + NOW_AND_THEN
    assert fires(ranklint, "schedule-length-mismatch", step + indented(STEP + "schedule.step()"), before)
    catching_up = STEP + "for _ in range(A):\n    schedule.step()"
    assert not fires(ranklint, "schedule-length-mismatch", step + indented(catching_up), before)


def test_each_rank_loads_a_file_of_its_own(ranklint):
    before = "loader = DataLoader(torch.utils.data.TensorDataset(*torch.load({})), options.size)"
    assert fires(ranklint, "unsharded-data", before=before.format('"part.pt"'))
    assert not fires(ranklint, "unsharded-data", before=before.format('f"part{rank}.pt"'))


def test_a_loss_that_leaves_autocast(ranklint):
    decorator = "torch.amp.custom_fwd(device_type='cuda', cast_inputs=torch.float32)"
    before = "def entropy(output, y):\n    return F.binary_cross_entropy(output, y)"
    step = "with torch.autocast('cuda'):\n    loss = entropy(model(x), y)\nloss.backward()\n" + STEP
    assert fires(ranklint, "autocast-unsafe-loss", step, before)
    assert not fires(ranklint, "autocast-unsafe-loss", step, f"@{decorator}\n{before}")


JAX_PROGRAM = """\
import jax
import optax
from project import batches, options, state, weights

optimizer = {optimizer}


def step(weights, state, x):
    loss, gradients = jax.value_and_grad(lambda weights: ((x @ weights) ** 2).mean())(weights)
    updates, state = optimizer.update({gradients}, state)
    return {weights}, state


for x in batches:
    weights, state = jax.pmap(step, axis_name="device")(weights, state, x)
"""


@pytest.mark.parametrize(
    "remedy",
    [
        {"gradients": 'jax.lax.pmean({"loss": loss, "gradients": gradients}, "device")["gradients"]'},
        {"weights": 'optax.apply_updates(weights, jax.lax.pmean(updates, "device"))'},
        {"weights": 'jax.lax.pmean(optax.apply_updates(weights, updates), "device")'},
        {"optimizer": 'optax.chain(optax.stateless(lambda g, _: jax.lax.pmean(g, "device")), optax.sgd(options.rate))'},
    ],
)
def test_ways_to_agree_in_jax(ranklint, remedy):
    plain = {
        "optimizer": "optax.sgd(options.rate)",
        "gradients": "gradients",
        "weights": "optax.apply_updates(weights, updates)",
    }
    assert "missing-gradient-sync" in rules_on(ranklint, JAX_PROGRAM.format(**plain))
    assert "missing-gradient-sync" not in rules_on(ranklint, JAX_PROGRAM.format(**plain | remedy))


TRAINER_PROGRAM = """\
import torch.nn.functional as F
from project import options, training_set
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments


class Own(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        return F.cross_entropy(model(**inputs).logits, inputs["labels"])

    {method}


model = AutoModelForCausalLM.from_pretrained(options.name)
trainer = Own(model, TrainingArguments(gradient_accumulation_steps=options.passes), train_dataset=training_set)
{setting}
trainer.train()
"""


@pytest.mark.parametrize(
    ("method", "setting"),
    [
        ("", "trainer.model_accepts_loss_kwargs = False"),
        ("def _get_num_items_in_batch(self, batches, device): return None", ""),
        ("def get_batch_samples(self, *args): return super().get_batch_samples(*args)[0], None", ""),
    ],
)
def test_ways_to_make_the_trainer_divide(ranklint, method, setting):
    assert "unscaled-accumulation" in rules_on(ranklint, TRAINER_PROGRAM.format(method="", setting=""))
    assert "unscaled-accumulation" not in rules_on(ranklint, TRAINER_PROGRAM.format(method=method, setting=setting))


def test_trainer_divides_for_a_model_that_takes_no_count(ranklint):
    own = """\
class Net(torch.nn.Module):
    def forward(self, input_ids, labels{}):
        return options.body(input_ids)
model = Net()
"""
    program = "import torch\n" + TRAINER_PROGRAM.format(method="", setting="")
    loaded = "model = AutoModelForCausalLM.from_pretrained(options.name)\n"
    assert "unscaled-accumulation" in rules_on(ranklint, program.replace(loaded, own.format(", **kwargs")))
    assert "unscaled-accumulation" not in rules_on(ranklint, program.replace(loaded, own.format("")))


def test_epoch_from_unseen_code_that_got_the_rank(ranklint):
    before = "from project import start\nsampler = DistributedSampler(training_set, seed={})\n"
    before += "loader = DataLoader(training_set, sampler=sampler)"
    assert fires(ranklint, "rank-dependent-shuffle", before=before.format("start() + rank"))
    assert not fires(ranklint, "rank-dependent-shuffle", before=before.format("start(device=rank)"))


def test_one_formula_for_the_rate_on_settings_that_the_first_rank_reloads(ranklint):
    before = "from project import stored\nbase = options.rate\nif rank == 0 and options.resume:\n    base = stored.rate"
    warm_up = "for group in optimizer.param_groups:\n    group['lr'] = base * i\n"
    assert fires(ranklint, "missing-gradient-sync", "if rank == 0:\n" + indented(warm_up) + BACKWARD + STEP, before)
    assert not fires(ranklint, "missing-gradient-sync", warm_up + BACKWARD + STEP, before)


def test_own_optimizer_that_scales_gradients_still_steps(ranklint):
    before = """\
from project import kernel
class Own(torch.optim.Optimizer):
    def __init__(self, params):
        super().__init__(params, {})
    def step(self):
        for group in self.param_groups:
            for p in group["params"]:
                p.grad.mul_(options.factor)
                kernel(p.shape)
optimizer = Own(model.parameters())
"""
    assert fires(ranklint, "missing-zero-grad", BACKWARD + "optimizer.step()", before)
    assert not fires(ranklint, "missing-zero-grad", before=before)


def test_option_that_freezes_unseen_layers_leaves_the_other_runs(ranklint):
    before = "import argparse\nfrom project import layers\nargs = argparse.ArgumentParser().parse_args()"
    step = "model.train()\nif args.freeze:\n    layers[0].eval()\n" + BACKWARD + STEP
    assert fires(ranklint, "eval-in-train-mode", step, before, VALIDATE)
    assert not fires(ranklint, "eval-in-train-mode", step, before, "layers[1].eval()\n" + VALIDATE)


def test_typer_runs_its_command(ranklint):
    program = """\
import typer
from engine import fit
from project import net
app = typer.Typer()
@app.command()
def main(epochs: int = typer.Option(3)):
    fit(net, epochs)
app()
"""
    engine = """\
import torch
def fit(net, epochs):
    optimizer = torch.optim.SGD(net.parameters())
    for _ in range(epochs):
        net(torch.randn(2)).backward()
        optimizer.step()
"""
    ranklint.write({"train.py": program, "engine.py": engine})
    assert [(each["path"], each["whole"]) for each in ranklint.report()["programs"]] == [("train.py", True)]


def test_many_kinds_of_loss_with_tests_of_their_own(ranklint):
    before = "".join(f"uses_{i} = options.kind == {i + 1}\n" for i in range(30))
    branch = "if uses_{0} and y.sum() > x.mean():\n    out.sum().backward()\n"
    step = "out = model(x)\n" + "".join(branch.format(i) for i in range(30)) + STEP
    ranklint.write({"train.py": PROGRAM.format(before=before, step=indented(step, 2), after="")})
    assert ranklint.report()["programs"][0]["seen"]["backward"]


def test_a_group_that_is_joined_as_rank_0_has_one_process(ranklint):
    before = (
        "import torchvision\ntorch.manual_seed(0)\nloader = DataLoader(torchvision.datasets.MNIST('.'), shuffle=True)"
    )
    program = PROGRAM.format(before=before, step=indented(BACKWARD + STEP, 2), after="")
    assert "unsharded-data" in rules_on(ranklint, program)
    assert "unsharded-data" not in rules_on(ranklint, program.replace("group()", "group(rank=0, world_size=options.n)"))


def test_a_last_advance_after_the_loop_over_either_loader(ranklint):
    before = """\
if options.other:
    loader = DataLoader(validation_set, options.size, sampler=sampler)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.epochs * len(loader) // A)
"""
    step = LOSS + "(loss / A).backward()\n" + NOW_AND_THEN + indented(STEP)
    flush = "if (i + 1) % A != 0:\n" + indented(STEP + "schedule.step()")
    assert fires(ranklint, "schedule-length-mismatch", step, before, "schedule.step()")
    assert not fires(ranklint, "schedule-length-mismatch", step + "    schedule.step()", before, flush)


def test_gathering_for_zero_does_nothing_under_fsdp(ranklint):
    before = "import deepspeed\nfrom torch.distributed.fsdp import FullyShardedDataParallel\n"
    after = "if rank == 0:\n    with deepspeed.zero.GatheredParameters(net.parameters()):\n        print(net)"
    assert fires(ranklint, "rank-divergent-collective", before=before, after=after)
    sharded = before + "model = FullyShardedDataParallel(net)"
    assert not fires(ranklint, "rank-divergent-collective", before=sharded, after=after)


def test_eval_mode_that_begins_every_step_is_meant(ranklint):
    look = "net.eval()\nwith torch.no_grad():\n    for _ in range(options.draws):\n        print(net(x))\n"
    assert fires(ranklint, "train-in-eval-mode", NOW_AND_THEN + indented(look) + BACKWARD + STEP)
    assert not fires(ranklint, "train-in-eval-mode", look + BACKWARD + STEP)


TWO_LAUNCHES = """\
import argparse
import torch
import torch.distributed as dist
from project import training_set

def work(gpu, args):
    if args.spawns:
        args.local_rank = {rank}
    dist.init_process_group(rank=args.local_rank, world_size=args.world_size)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.BatchNorm1d(2))
    for x in training_set:
        model(x).sum().backward()
        if dist.get_rank() == 0:
            with torch.no_grad():
                print(model(x))
        {then}

args = argparse.ArgumentParser().parse_args()
if args.spawns:
    args.world_size = args.machines * args.gpus
    torch.multiprocessing.spawn(work, (args,), args.gpus)
else:
    work(0, args)
"""


def test_one_launch_does_not_speak_for_the_other(ranklint):
    rules = {"local-rank-as-global", "rank-divergent-collective"}
    assert rules <= rules_on(ranklint, TWO_LAUNCHES.format(rank="gpu", then="dist.barrier()"))
    assert not rules & rules_on(ranklint, TWO_LAUNCHES.format(rank="args.local_rank * args.gpus + gpu", then=""))


def test_a_counter_that_is_read_before_and_after_it_goes_up(ranklint):
    step = """\
with model.no_sync() if {} else contextlib.nullcontext():
    (F.cross_entropy(model(x), y) / A).backward()
passes += 1
if passes % A == 0:
    optimizer.step()
    optimizer.zero_grad()
"""
    before = "import argparse, contextlib\nA = argparse.ArgumentParser().parse_args().accumulate\npasses = 0"
    assert fires(ranklint, "missing-gradient-sync", step.format("True"), before)
    assert not fires(ranklint, "missing-gradient-sync", step.format("(passes + 1) % A != 0"), before)


def test_a_second_load_beside_the_one_of_all_ranks(ranklint):
    load = "net.load_state_dict(torch.load(options.file))\n"
    by_one = "if rank == 0:\n" + indented(load)
    assert fires(ranklint, "missing-initial-broadcast", before=load + "if options.resume:\n" + indented(by_one))
    assert not fires(ranklint, "missing-initial-broadcast", before="if options.resume:\n" + indented(load + by_one))


def test_an_unseen_model_that_is_told_not_to_train(ranklint):
    before = "from project import Net\nnet = Net()\nmodel = nn.parallel.DistributedDataParallel(net)"
    step = "model.train()\n" + BACKWARD + STEP
    assert fires(ranklint, "eval-in-train-mode", step, before, VALIDATE)
    assert not fires(ranklint, "eval-in-train-mode", step, before, VALIDATE.replace("net(x)", "net(x, train=False)"))


def test_each_rank_saves_its_own_items(ranklint):
    before = "import glob\nnames = glob.glob('*.png')\nfor k in range({}):\n    torch.save(net, f'{{names[k]}}.pt')"
    assert fires(ranklint, "unguarded-checkpoint", before=before.format("len(names)"))
    assert not fires(ranklint, "unguarded-checkpoint", before=before.format("rank, len(names), dist.get_world_size()"))


def test_eval_mode_of_all_the_networks_in_every_step(ranklint):
    before = """\
owner = nn.ModuleDict({"net": net, "critic": nn.Dropout()})
def work(x, y):
    owner.eval()
    with torch.no_grad():
        print(net(x))
    F.cross_entropy(net(x), y).backward()
"""
    step = "work(x, y)\n" + STEP
    assert fires(ranklint, "train-in-eval-mode", step, before, "owner.train()")
    assert not fires(ranklint, "train-in-eval-mode", step, before, "net.train()")


def test_curvature_in_eval_mode_after_a_validation(ranklint):
    curvature = "def curvature():\n    {}\n    for x, y in loader:\n" + indented(BACKWARD + STEP, 2)
    step, after = "model.train()\n" + BACKWARD + STEP, "net.eval()\n" + VALIDATE + "curvature()"
    assert fires(ranklint, "train-in-eval-mode", step, curvature.format("pass"), after)
    assert not fires(ranklint, "train-in-eval-mode", step, curvature.format("net.eval()"), after)


def test_timing_a_pretrained_model_on_one_input_is_advice(ranklint):
    program = """\
import torch
from transformers import AutoModelForCausalLM
model = AutoModelForCausalLM.from_pretrained("small")
optimizer = torch.optim.AdamW(model.parameters())
tokens = torch.arange(8)
for _ in range(10):
    model(tokens).logits.mean().backward()
    optimizer.step()
    optimizer.zero_grad()
"""
    ranklint.write({"train.py": program})
    assert [(each["rule"], each["severity"]) for each in ranklint.report()["findings"]] == [
        ("train-in-eval-mode", "advice")
    ]


def test_a_new_head_on_a_frozen_backbone_is_no_teacher(ranklint):
    before = """\
import torchvision
class Tuned(nn.Module):
    def __init__(self):
        self.body = torchvision.models.resnet18(weights="DEFAULT")
        for p in self.body.parameters():
            p.requires_grad = False
        self.body.fc = nn.{}
        self.last = nn.Linear(2, 2)
    def forward(self, x):
        return self.last(self.body(x))
model = Tuned()
optimizer = torch.optim.AdamW(model.parameters())
"""
    step = "model.train()\n" + BACKWARD + STEP
    assert fires(ranklint, "eval-in-train-mode", step, before.format("Identity()"))
    assert not fires(ranklint, "eval-in-train-mode", step, before.format("Linear(512, 2)"))


def test_a_shuffle_within_a_ranks_own_files(ranklint):
    before = """\
mine = torch.load(options.files[{}][0])
mine = mine[torch.randperm(len(mine))]
loader = DataLoader(mine, sampler=DistributedSampler(mine))
"""
    before = "import glob\n" + before.replace("options.files", "sorted(glob.glob('*.pt'))")
    assert fires(ranklint, "rank-dependent-shuffle", before=before.format(":"))
    assert not fires(ranklint, "rank-dependent-shuffle", before=before.format("rank :: dist.get_world_size()"))


def test_predictions_that_an_option_gathers(ranklint):
    after = """\
net.eval()
with torch.no_grad():
    guesses = torch.cat([net(x).argmax(1) for x, y in validation_loader])
{}
if (guesses == 0).sum() > options.enough:
    dist.barrier()
"""
    gather = """\
if options.launcher:
    parts = [guesses.clone() for _ in range(dist.get_world_size())]
    dist.all_gather(parts, guesses)
    guesses = torch.cat(parts)
"""
    assert fires(ranklint, "rank-divergent-collective", after=after.format(""))
    assert not fires(ranklint, "rank-divergent-collective", after=after.format(gather))


def test_a_schedule_that_an_unseen_warm_up_hands_over_to(ranklint):
    before = "cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.epochs)\n"
    assert fires(ranklint, "schedule-length-mismatch", before=before)
    before += "from warmups import WarmupScheduler\nscheduler = WarmupScheduler(optimizer, after=cosine)\n"
    assert not fires(ranklint, "schedule-length-mismatch", before=before)


def test_the_patience_of_an_early_stop_is_not_the_length_of_a_run(ranklint):
    before = """\
from transformers import get_linear_schedule_with_warmup
schedule = get_linear_schedule_with_warmup(optimizer, 10, options.steps)
count = 0
"""
    step = LOSS + "(loss / A).backward()\n" + NOW_AND_THEN + indented(STEP + "schedule.step()\n")
    step += "if {}:\n    count += 1\n    if count == options.steps:\n        break\n"
    assert fires(ranklint, "schedule-length-mismatch", before=before, step=step.format("True"))
    assert not fires(ranklint, "schedule-length-mismatch", before=before, step=step.format("loss.item() > 1"))


def test_a_clip_in_each_pass_that_one_of_several_optimizers_clears(ranklint):
    before = "if options.plain:\n    optimizer = torch.optim.SGD(model.parameters(), lr=options.rate)\n"
    step = BACKWARD + "nn.utils.clip_grad_norm_(model.parameters(), 1)\n" + NOW_AND_THEN + indented(STEP)
    assert fires(ranklint, "misplaced-clip", before=before, step=step)
    assert not fires(ranklint, "misplaced-clip", before=before, step="optimizer.zero_grad()\n" + step)


@pytest.mark.parametrize("mean", ["total", "total.item() / dist.get_world_size()"])
def test_a_metric_that_is_reduced_to_one_rank(ranklint, mean):
    after = "net.eval()\n" + VALIDATE + "{}\nnet.train()\n" + f"if {{}}{mean} < options.best:\n    {{}}\n"
    to_one, to_all = "dist.reduce(total, dst=0)", "dist.all_reduce(total)"
    assert fires(ranklint, "rank-divergent-collective", after=after.format(to_one, "", "dist.barrier()"))
    assert not fires(ranklint, "rank-divergent-collective", after=after.format(to_all, "", "dist.barrier()"))
    save = "torch.save(net.state_dict(), 'best.pt')"
    assert fires(ranklint, "unreduced-metric", after=after.format("", "rank == 0 and ", save))
    assert not fires(ranklint, "unreduced-metric", after=after.format(to_one, "rank == 0 and ", save))
    nested = after.format(to_one, "rank == 0:\n    if ", "    " + save)
    assert not fires(ranklint, "unreduced-metric", after=nested)


def test_a_clearing_after_either_of_two_steps(ranklint):
    last = "(loss / A).backward()\nif options.amp:\n    optimizer.step(None)\nelse:\n    optimizer.step()\n"
    step = LOSS + "if (i + 1) % A:\n    (loss / A).backward()\nelse:\n"
    assert fires(ranklint, "missing-zero-grad", step=step + indented("optimizer.zero_grad()\n" + last))
    assert not fires(ranklint, "missing-zero-grad", step=step + indented(last + "optimizer.zero_grad()\n"))
