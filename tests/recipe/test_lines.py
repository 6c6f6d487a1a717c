"""What each line of a recipe says, and where it must admit that it does not know."""

import json
from pathlib import Path

import pytest

PROGRAM = """\
import argparse, contextlib, math, os
import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset
import unseen

parser = argparse.ArgumentParser()
parser.add_argument("--batch", type=int, default=8)
parser.add_argument("--passes", type=int, default=4)
parser.add_argument("--limit", type=float, default=-1)
parser.add_argument("--amp", action="store_true")
parser.add_argument("--size", type=int)
args = parser.parse_args()
dist.init_process_group("nccl")
W = dist.get_world_size()
data = TensorDataset(torch.zeros(64, 4), torch.zeros(64))
sampler = DistributedSampler(data)
loader = DataLoader(data, args.batch, sampler=sampler)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 2))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
# set-up
for epoch in range(10):
    sampler.set_epoch(epoch)
    for i, (x, y) in enumerate(loader):
        loss = F.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    # epoch's end
"""
STEP = "        optimizer.step()\n        optimizer.zero_grad()\n"
PERIODIC = {
    STEP: "        if (i + 1) % args.passes == 0:\n            optimizer.step()\n            optimizer.zero_grad()\n"
}
NO_WRAPPER = {"torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 2))": "torch.nn.Linear(4, 2)"}
COSINE = {"# set-up": "schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 100)"}
VALIDATION = """with torch.no_grad():
        for x, y in DataLoader(data, 4, sampler=DistributedSampler(data)):
            error = F.cross_entropy(model(x), y)"""
SAVE = 'torch.save({"m": model.state_dict(), "o": optimizer.state_dict()}, "last.pt")'
AUTOCAST = "with torch.autocast('cuda', dtype=torch.bfloat16, enabled=args.amp):\n            loss = F."

BY_NAME = {
    "args = parser": "parser.add_argument('--kind', default='M')\n"
    + f"SIZES = { {letter: size for size, letter in enumerate('abcdefghijklmn', 1)} }\nargs = parser"
}
OWN_SAMPLER = """class Own(torch.utils.data.Sampler):
    def set_epoch(self, epoch): pass
    def __iter__(self): return iter(list(range(64))[dist.get_rank() :: W])
sampler = Own()"""
IN_PIECES = """count = y.numel()
        for j in range(unseen.pieces()):
            (F.cross_entropy(model(x[j]), y[j], reduction="sum") / count).backward()"""


def stream(part):
    code = f"class Stream(torch.utils.data.IterableDataset):\n    def __iter__(self): return iter(unseen.items(){part})"
    return {"loader = DataLoader(data, args.batch, sampler=sampler)": f"{code}\nloader = DataLoader(Stream(), 8)"}


def before_step(code):
    return {"optimizer.step()": f"{code}\n        optimizer.step()"}


def no_sync_when(comparison):
    context = f"model.no_sync() if (i + 1) % args.passes {comparison} 0 else contextlib.nullcontext()"
    return {"loss = F.": f"with {context}:\n            loss = F.", "loss.backward": "    loss.backward"}


def validated_as_one_of(count):
    wrappers = "".join(f"if args.size == {n}: wrapped = torch.nn.Sequential(model)\n" for n in range(count))
    definition = (
        f"wrapped = model\n{wrappers}def validate():\n    wrapped.eval()\n    {VALIDATION}\n    wrapped.train()"
    )
    return {"# set-up": definition, **at_end("validate()")}


def sharded_with(policy):
    shard = f"fsdp.fully_shard(model, mp_policy=fsdp.MixedPrecisionPolicy({policy}))"
    return NO_WRAPPER | {"optimizer = ": f"from torch.distributed import fsdp\n{shard}\noptimizer = "}


def at_end(code):
    return {"# epoch's end": code}


CASES = {
    "batch": [
        (
            {"DataLoader(data, args.batch,": "unseen.StreamDataLoader(data, batch_size=2,"},
            "8 samples a step = 2 x 4 ranks",
        ),
        (
            {"DataLoader(data, args.batch,": "unseen.make_loader(data, batch_size=2,"},
            "4*b samples a step = b x 4 ranks; b was not seen",
        ),
        (BY_NAME | {"args.batch,": "SIZES[args.kind.lower()],"}, "52 samples a step = 13 x 4 ranks"),
        ({"args.batch,": "16 if args.limit > 0 else 2 if args.limit == -1 else 3,"}, "8 samples a step = 2 x 4 ranks"),
        ({}, "32 samples a step = 8 x 4 ranks"),
        (PERIODIC, "128 samples a step = 8 x 4 passes x 4 ranks"),
        ({"SGD(model.": "SGD(torch.nn.Linear(4, 2)."}, "32 samples a step = 8 x 4 ranks"),
        ({"args.batch,": "30 // W,"}, "28 samples a step = 7 x 4 ranks"),
        ({"args.batch,": "math.ceil(30 / W),"}, "about 30 samples a step = 7.5 x 4 ranks"),
        ({"args.batch,": "args.size,"}, "4*size samples a step = size x 4 ranks"),
        ({"args.batch,": "16 if args.amp else 2,"}, "8 samples a step = 2 x 4 ranks"),
        ({"args.batch,": "16 if unseen.is_big() else 2,"}, "4*b samples a step = b x 4 ranks; b was not seen"),
        (
            {STEP: "        if unseen.is_time(i):\n            optimizer.step()\n"},
            "32*A samples a step = 8 x A passes x 4 ranks; A is unknown",
        ),
        ({STEP: "        if torch.isfinite(loss):\n            optimizer.step()\n"}, "32 samples a step = 8 x 4 ranks"),
        ({STEP: STEP + "        if i % 50 == 0:\n            print(i)\n"}, "32 samples a step = 8 x 4 ranks"),
        ({STEP: STEP + "        if i % 50 == 49:\n            break\n"}, "32 samples a step = 8 x 4 ranks"),
        ({STEP: "    optimizer.step()\n"}, "32*batches samples a step = 8 x batches passes x 4 ranks"),
        ({"enumerate(loader)": "enumerate(unseen.batches())"}, "4*b samples a step = b x 4 ranks; b was not seen"),
        (
            {"loss = F.": "for x in x.split(2):\n            loss = F.", "loss.backward": "    loss.backward"},
            "32 samples a step = 8 x 4 ranks",
        ),
        (
            {
                "i, (x, y) in enumerate(loader)": "(x, y), (z, _) in zip(loader, DataLoader(data, 3))",
                "model(x)": "model(torch.cat([x, z]))",
            },
            "4*b samples a step = b x 4 ranks; b was not seen",
        ),
    ],
    "data": [
        ({"sampler = DistributedSampler(data)": OWN_SAMPLER}, "split over the ranks"),
        (stream("[dist.get_rank() :: W]"), "split over the ranks"),
        (stream("[int(os.environ['LOCAL_RANK']) :: W]"), "unknown: how the loader picks samples was not seen"),
        ({"set_epoch(epoch)": "set_epoch(epoch // 2)"}, "split over the ranks; shuffled"),
        ({}, "split over the ranks; a new order each epoch"),
        ({"Sampler(data)": "Sampler(data, W, 0)"}, "a new order each epoch; how the ranks share it is unknown"),
        (
            {"sampler=sampler": "sampler=sampler if args.amp else None"},
            "not split: each rank reads all of it; the loader does not shuffle",
        ),
        (
            {"sampler=sampler": "sampler=sampler if args.unlisted else None"},
            "split over the ranks, depending on `unlisted`",
        ),
        ({"sampler.set_epoch(epoch)": "pass"}, "split over the ranks; the same order each epoch"),
        ({"sampler.set_epoch(epoch)": "unseen.prepare(sampler)"}, "split over the ranks; shuffled"),
        (
            {"DistributedSampler(data)": "DistributedSampler(data, shuffle=False)"},
            "split over the ranks; the loader does not shuffle",
        ),
        ({"sampler=sampler": "shuffle=True"}, "not split: each rank reads all of it; a new order each epoch"),
        (
            {"DataLoader(data, args.batch, sampler=sampler)": "DataLoader(unseen.data(), 8, shuffle=True)"},
            "a new order each epoch; how the ranks share it is unknown",
        ),
        ({"sampler=sampler": "sampler=unseen.sampler()"}, "unknown: how the loader picks samples was not seen"),
    ],
    "gradient": [
        (
            {"loss = F.cross_entropy(model(x), y)\n        loss.backward()": IN_PIECES},
            "1 x the mean of the ranks' losses",
        ),
        (
            {"loss.backward()": "loss.backward(torch.full_like(loss, 2))"},
            "averaged over the ranks; how it is scaled within one is unknown",
        ),
        (
            {"loss.backward()": "loss.backward(gradient=torch.full_like(loss, 2))"},
            "averaged over the ranks; how it is scaled within one is unknown",
        ),
        ({}, "1 x the mean over the global batch"),
        (PERIODIC, "4 x the mean over the global batch"),
        ({**PERIODIC, "loss.backward": "(loss / args.passes).backward"}, "1 x the mean over the global batch"),
        ({"loss.backward": "(loss / W).backward"}, "1/W = 0.25 x the mean over the global batch"),
        ({"(x), y)": "(x), y, reduction='sum')"}, "8 x the mean over the global batch"),
        ({"(x), y)": "(x), y, reduction='sum') / len(x)"}, "1 x the mean over the global batch"),
        ({"(x), y)": "(x), y) + 0.1 * F.mse_loss(model(x), x)"}, "1 x the mean over the global batch"),
        ({"F.cross_entropy(model(x), y)": "(model(x) * y).sum() / y.sum()"}, "1 x the mean of the ranks' losses"),
        (NO_WRAPPER, "not synchronised: each rank steps on its own"),
        (before_step("optimizer.zero_grad()"), "unknown: it may be cleared before the step"),
        (before_step("loss.backward()"), "unknown: one loss has several backward passes"),
        (
            {"optimizer.zero_grad()": "pass"},
            "unknown: nothing was seen to clear it, so it may add up from step to step",
        ),
        (
            {"loss.backward": "torch.amp.GradScaler().scale(loss).backward"},
            "unknown: nothing was seen to take the loss scale out again",
        ),
        (
            {STEP: STEP + "        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)\n"},
            "1 x the mean over the global batch",
        ),
        (
            {"loss = F.": "with model.no_sync():\n            loss = F.", "loss.backward": "    loss.backward"},
            "unknown: its way to the optimizer was not seen",
        ),
        ({**PERIODIC, **no_sync_when("!=")}, "4 x the mean over the global batch"),
        ({**PERIODIC, **no_sync_when("==")}, "unknown: the reduction may be switched off in the last pass"),
        (
            {
                "optimizer = ": "head = torch.nn.Linear(2, 2)\noptimizer = ",
                "model.parameters()": "[*model.parameters(), *head.parameters()]",
                "model(x)": "head(model(x))",
            },
            "1 x the mean over the global batch; but for a part that runs outside DDP",
        ),
        (
            {STEP: "        for p in model.parameters():\n            p.data -= 0.1 * p.grad\n"},
            "1 x the mean over the global batch",
        ),
        ({**NO_WRAPPER, **before_step("unseen.finish(model)")}, "unknown: its way to the optimizer was not seen"),
        (
            before_step("unseen.rescale([p.grad for p in model.parameters()])"),
            "unknown: the scale of the loss could not be followed",
        ),
        (
            before_step("torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)"),
            "1 x the mean over the global batch; clipped at 0.5",
        ),
        (
            before_step("if args.limit > 0: torch.nn.utils.clip_grad_norm_(model.parameters(), args.limit)"),
            "1 x the mean over the global batch",
        ),
        (
            before_step("if args.size: torch.nn.utils.clip_grad_value_(model.parameters(), 2)"),
            "1 x the mean over the global batch; each value clipped at 2, depending on `size`",
        ),
    ],
    "rate": [
        ({"torch.optim.SGD(": "unseen.Lion("}, "made with 0.1, the same for any number of ranks"),
        ({}, "0.1, the same for any number of ranks; SGD"),
        ({"lr=0.1": "lr=0.1 * args.batch * W / 256"}, "0.0125, in proportion to the ranks; SGD"),
        ({"lr=0.1": "lr=1e-3 * math.sqrt(W)"}, "2e-3, with the root of the ranks; SGD"),
        ({"lr=0.1": "lr=0.1 if W < 16 else 0.2"}, "0.1; SGD"),
        ({"lr=0.1": "lr=unseen.rate()"}, "unknown: the optimizer's rate was not seen; SGD"),
        (
            before_step("optimizer.param_groups[0]['lr'] = 1 / (i + 1)"),
            "made with 0.1, the same for any number of ranks; SGD",
        ),
        (
            {"model.parameters(), lr=0.1": "[{'params': model.parameters()}, {'params': [], 'lr': 0.5}], lr=0.1"},
            "0.1 or 0.5, by group or path; SGD",
        ),
    ],
    "schedule": [
        (
            {"# set-up": "class Own(torch.optim.lr_scheduler.LRScheduler): pass\nschedule = Own(optimizer)"}
            | at_end("schedule.step()"),
            "`Own`; advanced 10 times, once an epoch",
        ),
        (
            {"torch.optim.SGD": "unseen.Lion"}
            | before_step("for group in optimizer.param_groups: group['lr'] = 1 / (i + 1)"),
            "the program computes the rate as it goes",
        ),
        ({}, "constant"),
        ({"# set-up": "schedule = unseen.Scheduler(optimizer)"}, "unknown: none was seen"),
        (before_step("optimizer.param_groups[0]['lr'] = 1 / (i + 1)"), "the program computes the rate as it goes"),
        (COSINE, "cosine over 100 steps; never advanced"),
        ({**COSINE, **at_end("schedule.step()")}, "cosine over 100 steps; advanced 10 times, once an epoch"),
        (
            {**COSINE, **at_end("schedule.step()\n    if loss < 1:\n        break")},
            "cosine over 100 steps; advanced once an epoch",
        ),
        ({**COSINE, **at_end("if epoch > 4:\n        schedule.step()")}, "cosine over 100 steps"),
        ({**COSINE, STEP: STEP + "        schedule.step()\n"}, "cosine over 100 steps; advanced once a step"),
        ({**COSINE, STEP: PERIODIC[STEP] + "        schedule.step()\n"}, "cosine over 100 steps; advanced once a pass"),
    ],
    "precision": [
        (
            {"loss = F.": "with torch.autocast('cuda', unseen.kind(), unseen.is_on()):\n            loss = F."},
            "autocast on some paths, to an unknown type",
        ),
        ({"loss = F.": AUTOCAST}, "no autocast, and no cast of the weights"),
        ({"loss = F.": AUTOCAST.replace("args.amp", "not args.amp")}, "bfloat16 autocast"),
        ({"loss = F.": AUTOCAST.replace("args.amp", "args.size")}, "bfloat16 autocast, depending on `size`"),
        ({"Linear(4, 2)": "Linear(4, 2).half()"}, "float16 weights"),
        ({"# set-up": "unseen.prepare(model)"}, "no autocast around the model; its own types were not seen"),
        ({"W = dist": "torch.set_default_dtype(torch.bfloat16)\nW = dist"}, "bfloat16 weights"),
        (sharded_with("param_dtype=torch.bfloat16"), "FSDP computes in bfloat16"),
        (sharded_with("reduce_dtype=torch.bfloat16"), "no autocast, and no cast of the weights"),
        (sharded_with("param_dtype=unseen.type()"), "unknown: it is up to FSDP's policy"),
        ({"loss = F.": "with unseen.context():\n            loss = F."}, "unknown: no autocast or cast was seen"),
    ],
    "checkpoint": [
        (at_end("unseen.Pipeline().save_pretrained('out')"), "unknown: none was seen"),
        (at_end(SAVE), "saves model, optimizer"),
        (at_end("if args.amp: " + SAVE), "with other settings, saves model, optimizer"),
        (
            {**at_end(SAVE), "# set-up": "if args.size: model.load_state_dict(torch.load('last.pt')['m'])"},
            "saves model, optimizer; restores model",
        ),
        (at_end("best = model.state_dict()"), "takes the state of model, for an unknown use"),
        (at_end("unseen.save(model, optimizer)"), "unknown: none was seen"),
        (at_end("torch.save(model, 'all.pt')"), "unknown: none was seen"),
    ],
    "validation": [
        (at_end(VALIDATION), "train mode; split over the ranks, and not reduced"),
        (
            at_end(f"model.eval()\n    {VALIDATION}\n            dist.all_reduce(error)\n    model.train()"),
            "eval mode; reduced over the ranks",
        ),
        (
            at_end("model.eval()\n    " + VALIDATION.replace(", sampler=DistributedSampler(data)", "")),
            "eval mode; each rank runs all of it",
        ),
        (
            at_end("if dist.get_rank() == 0:\n     model.eval()\n     " + VALIDATION),
            "eval mode; on the first rank only",
        ),
        (validated_as_one_of(2), "eval mode; split over the ranks, and not reduced"),
        (validated_as_one_of(16), "eval mode; split over the ranks, and not reduced"),
        (at_end("if args.amp:\n     " + VALIDATION), "none with the defaults"),
        (at_end("unseen.validate(model)"), "unknown: none was seen"),
    ],
}


def recipe_of(ranklint, changes, *words):
    text = PROGRAM
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new, 1)
    ranklint.write({"train.py": text})
    document = json.loads(ranklint("explain", "--output-format=json", *words).stdout)
    assert document["skipped"] == []
    (recipe,) = document["recipes"]
    return recipe


@pytest.mark.parametrize(
    ("topic", "changes", "text"),
    [pytest.param(topic, *case, id=f"{topic}-{number}") for topic in CASES for number, case in enumerate(CASES[topic])],
)
def test_line(ranklint, topic, changes, text):
    line = recipe_of(ranklint, changes, "--ranks=4")["lines"][topic]
    assert line["text"] == text
    assert line["known"] == ("unknown" not in text and "not seen" not in text)


@pytest.mark.parametrize(("test", "means"), [("args.size", "DDP"), ("next(iter(loader))[0].sum() > 0", "perhaps DDP")])
def test_a_wrapper_that_no_setting_decides_is_named_with_doubt(ranklint, test, means):
    wrapped = {**NO_WRAPPER, "# set-up": f"if {test}: model = torch.nn.parallel.DistributedDataParallel(model)"}
    assert recipe_of(ranklint, wrapped)["setup"] == f"PyTorch, {means}, W ranks"


def test_a_default_that_rules_out_several_ranks_is_left_open(ranklint):
    switched = {
        'dist.init_process_group("nccl")': 'if args.amp: dist.init_process_group("nccl")',
        **NO_WRAPPER,
        "# set-up": "if args.amp: model = torch.nn.parallel.DistributedDataParallel(model)",
    }
    recipe = recipe_of(ranklint, switched)
    assert recipe["lines"]["gradient"]["text"] == "1 x the mean over the global batch"
    assert recipe["notes"] == ["to train on several ranks, it needs another value than the default for `amp`"]


@pytest.mark.parametrize(
    ("code", "doubts"),
    [
        ("for key, value in unseen.read().items(): setattr(args, key, value)", True),
        ("vars(args).update(unseen.read())", True),
        ("if args.amp: vars(args).update(unseen.read())", False),
        ("print(vars(args))", False),
    ],
)
def test_settings_that_are_overwritten_in_bulk_get_a_note(ranklint, code, doubts):
    notes = recipe_of(ranklint, {"dist.init": f"{code}\ndist.init"})["notes"]
    assert notes == ["it overwrites settings in bulk, so a default may not hold"] * doubts


def test_a_program_that_starts_no_ranks_is_one_process(ranklint):
    alone = {'dist.init_process_group("nccl")\n': "", **NO_WRAPPER, "sampler=sampler": "shuffle=True"}
    recipe = recipe_of(ranklint, alone, "--ranks=8")
    assert (recipe["setup"], recipe["lines"]["batch"]["text"]) == ("PyTorch, one process", "8 samples a step")
    assert recipe["notes"] == ["it starts no ranks, so each process would train alone"]


def test_ranks_that_share_a_model_do_not_multiply_the_batch(ranklint):
    mesh = "mesh = dist.device_mesh.init_device_mesh('cuda', (W // 2, 2), mesh_dim_names=('dp', 'tp'))"
    split = {"# set-up": mesh, **before_step("dist.all_reduce(loss, group=mesh['tp'].get_group())")}
    assert (
        recipe_of(ranklint, split, "--ranks=4")["lines"]["batch"]["text"]
        == "8*D samples a step = 8 x D data-parallel ranks"
    )


@pytest.mark.parametrize(
    ("fixture", "topic", "text"),
    [
        ("missing-global-average/c_mpi_sum_of_means.c", "batch", "128 samples a step = 32 x 4 ranks"),
        ("missing-global-average/c_mpi_sum_of_means.c", "gradient", "W = 4 x the mean over the global batch"),
        ("missing-global-average/c_mpi_sum_of_means.c", "rate", "rate, the same for any number of ranks"),
        ("eval-in-train-mode/c_flag_left_on.c", "validation", "train mode"),
        ("missing-global-average/jax_shard_map_with_no_check.py", "gradient", "1 x the mean over the global batch"),
        ("double-reduction/passes_counted_from_one.py", "gradient", "1 x the mean over the global batch"),
        (
            "missing-global-average/unscaled_regularization.py",
            "gradient",
            "1 x the mean over the global batch; a penalty has another scale",
        ),
        ("unsharded-data/index_ignored.py", "data", "a new order each epoch; how the ranks share it is unknown"),
    ],
)
def test_line_of_a_fixture(ranklint, fixture, topic, text):
    path = Path(__file__).parents[2] / "fixtures" / fixture
    (recipe,) = json.loads(ranklint("explain", "--isolated", "--output-format=json", "--ranks=4", str(path)).stdout)[
        "recipes"
    ]
    assert recipe["lines"][topic]["text"] == text


RENAMED = {'"--batch", type': '"-b", "--per-rank", dest="batch", type'}


@pytest.mark.parametrize(
    ("arguments", "changes", "text", "basis"),
    [
        ("--batch 16", {}, "64 samples a step = 16 x 4 ranks", "launch"),
        ("--amp --batch=16 > log.txt", {}, "64 samples a step = 16 x 4 ranks", "launch"),
        ("-b 16", RENAMED, "64 samples a step = 16 x 4 ranks", "launch"),
        ("--batch $SIZE", {}, "4*batch samples a step = batch x 4 ranks", "code"),
        ("--passes 2", {}, "32 samples a step = 8 x 4 ranks", "default"),
        ("--amp", {"args.batch,": "16 if args.amp else 2,"}, "64 samples a step = 16 x 4 ranks", "code"),
        ("--batch 16", {"parse_args()": "parse_args(['--batch', '2'])"}, "8 samples a step = 2 x 4 ranks", "default"),
        (
            "SIZE=16",
            {"args = parser.parse_args()": "", "parser = ": "SIZE = 3\nparser = ", "args.batch,": "SIZE,"},
            "64 samples a step = 16 x 4 ranks",
            "code",
        ),
    ],
)
def test_the_arguments_of_the_launch(ranklint, arguments, changes, text, basis):
    ranklint.write({"run.sh": f"torchrun --nproc_per_node 4 train.py {arguments}\n"})
    line = recipe_of(ranklint, changes)["lines"]["batch"]
    assert (line["text"], line["basis"]) == (text, basis)


def test_set_wins_over_the_launch(ranklint):
    ranklint.write({"run.sh": "torchrun --nproc_per_node 4 train.py --batch 16\n"})
    assert recipe_of(ranklint, {}, "--set=batch=2")["lines"]["batch"]["text"] == "8 samples a step = 2 x 4 ranks"


def test_launches_that_disagree_leave_the_default(ranklint):
    ranklint.write({f"run{size}.sh": f"torchrun --nproc_per_node 4 train.py --batch {size}\n" for size in (2, 16)})
    line = recipe_of(ranklint, {})["lines"]["batch"]
    assert (line["text"], line["basis"]) == ("32 samples a step = 8 x 4 ranks", "default")


def test_a_launch_picks_the_file_of_settings(ranklint):
    files = {"run.sh": "torchrun --nproc_per_node 4 train.py --config large.yaml\n", "large.yaml": "size: 64\n"}
    ranklint.write(files)
    reads = (
        "parser.add_argument('--config')\nargs = parser.parse_args()\n"
        "import yaml\nconfig = yaml.safe_load(open(args.config))"
    )
    line = recipe_of(ranklint, {"args = parser.parse_args()": reads, "args.batch,": "config['size'],"})["lines"][
        "batch"
    ]
    assert line["text"] == "256 samples a step = 64 x 4 ranks"


def test_alternatives_that_the_defaults_rule_out_do_not_blur_a_line(ranklint):
    sizes = "".join(f"if args.passes == {100 + size}: size = {size}\n" for size in range(1, 20))
    changes = {"loader = ": f"size = 2\n{sizes}loader = ", "args.batch,": "size,"}
    assert recipe_of(ranklint, changes, "--ranks=4")["lines"]["batch"]["text"] == "8 samples a step = 2 x 4 ranks"


FABRIC = """\
import torch
from lightning.fabric import Fabric

def fit(devices=1, global_batch=64, optimizer="SGD"):
    fabric = Fabric(devices=devices)
    model = fabric.setup(torch.nn.Linear(4, 2))
    optimizer = getattr(__import__("torch.optim", fromlist=[optimizer]), optimizer)(model.parameters(), lr=0.5)
    for x in fabric.setup_dataloaders(torch.utils.data.DataLoader(torch.zeros(64, 4), global_batch // devices)):
        fabric.backward(model(x).mean())
        optimizer.step()
        optimizer.zero_grad()
"""


def test_a_function_that_nothing_calls_has_its_defaults_and_the_ranks_as_its_devices(ranklint):
    ranklint.write({"fit.py": FABRIC})
    lines = json.loads(ranklint("explain", "fit.py", "--ranks=4", "--output-format=json").stdout)["recipes"][0]["lines"]
    assert lines["batch"]["text"] == "64 samples a step = 16 x 4 ranks"
    assert lines["rate"]["text"] == "0.5, the same for any number of ranks; SGD"
