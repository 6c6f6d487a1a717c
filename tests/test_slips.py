"""Small slips that authors make and later repair. Each has a twin that differs only in the repair."""

import pytest
from test_remedies import BACKWARD, LOSS, NOW_AND_THEN, PROGRAM, STEP, VALIDATE, fires, indented, rules_on

SCHEDULE = "schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.epochs * len(loader))"
NORM = BACKWARD + "norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)\n"
CLIP = BACKWARD + "nn.utils.clip_grad_norm_(weights, 1.0)\n" + STEP
SCALED = "scaler.scale(F.cross_entropy(model(x), y)).backward()\nscaler.step(optimizer)\nscaler.update()\n"
SCALED += "optimizer.zero_grad()"
SCALER = "scaler = torch.amp.GradScaler()\n"
SOMETIMES = BACKWARD + STEP + "if random.random() < 0.1:\n    dist.barrier()"
NO_SYNC = """\
with model.no_sync() if {} % A != 0 else contextlib.nullcontext():
    (F.cross_entropy(model(x), y) / A).backward()
if (i + 1) % A == 0:
    optimizer.step()
    optimizer.zero_grad()
"""
MAKE_FOLDER = "import os\nif not os.path.exists(options.out):\n    if rank == 0:\n        os.makedirs(options.out)\n"
PREPARE = """\
import os
def prepare():
    if os.path.exists(options.file):
        return
    if rank == 0:
        torch.save(training_set, options.file)
"""
WARM_UP = "for group in optimizer.param_groups:\n    group['lr'] = options.rate * i\n"
CLIP_ALL = "nn.utils.clip_grad_norm_(model.parameters(), 1.0)\n"
COUNTED_STEP = STEP + "steps += 1\n"
STOP = "if steps >= options.steps:\n    break"
MUNCH = "from munch import Munch\nnets = Munch(a=net)"
ATTRS = """\
import attrs
@attrs.define
class Data:
    order: object = attrs.field(factory=lambda: DistributedSampler(training_set))
data = Data()
loader = DataLoader(training_set, sampler=data.order)
"""
RETRY = """\
while True:
    optimizer.zero_grad()
    scaler.scale(F.cross_entropy(model(x), y)).backward()
    scaler.step(optimizer)
    if options.all_fit():
        break
"""
AVERAGE = "average = torch.optim.swa_utils.AveragedModel(net)"
CROPS = """\
with torch.no_grad():
    for x, y in validation_loader:
        for crop in range(options.crops):
            print(F.cross_entropy(net({}), y))
"""
RESTORING = """\
net.eval()
with torch.no_grad():
    for x, y in validation_loader:
        print(net(x))
    if options.samples:
        was_training = net.training
        net.eval()
        net.train(was_training)
"""

TELL_SYNC = "model.require_backward_grad_sync = (i + 1) % A == 0\n"
ACCUMULATE = "(loss / A).backward()\n" + NOW_AND_THEN + indented(STEP)
EVERY_SO_OFTEN = "if steps % options.period == 0:\n    dist.barrier()"
CLOCK_SEED = """\
import time
sampler = DistributedSampler(training_set, seed={})
loader = DataLoader(training_set, sampler=sampler)
"""
STREAM = """\
from datasets import load_dataset
from datasets.distributed import split_dataset_by_node
stream = split_dataset_by_node(load_dataset("texts", streaming=True).shuffle(seed=1), rank, dist.get_world_size())
loader = DataLoader(stream, options.size)
"""
OWN_STREAM = """\
import random
class Files(torch.utils.data.IterableDataset):
    epoch = 0
    def set_epoch(self, epoch):
        self.epoch = epoch
    def __iter__(self):
        files = list(options.files)
        random.Random(self.epoch).shuffle(files)
        yield from map(torch.load, files)
sampler = Files()
loader = DataLoader(sampler, num_workers=1, persistent_workers={})
"""

ONE_BATCH = "with torch.no_grad():\n    val_inputs = torch.load('held_out.pt')\n    print(net(val_inputs))\n"
DECAY = "for p in model.parameters():\n    p.grad.data += options.decay * p.data\n"
DECAY += "    p.grad.data *= p.norm() / p.grad.norm()\n"

SLIPS = {
    "a validation on one named batch": (
        "eval-in-train-mode",
        {"after": ONE_BATCH},
        {"after": "net.eval()\n" + ONE_BATCH + "net.train()"},
    ),
    "a decay that is added to the gradients": (
        "missing-zero-grad",
        {"step": BACKWARD + DECAY + "optimizer.step()"},
        {"step": BACKWARD + DECAY + STEP},
    ),
    "the flag for reducing, set after the forward pass": (
        "missing-gradient-sync",
        {"step": LOSS + TELL_SYNC + ACCUMULATE},
        {"step": TELL_SYNC + LOSS + TELL_SYNC + ACCUMULATE},
    ),
    "a period by a counter of the first rank": (
        "rank-divergent-collective",
        {"before": "steps = 0", "step": BACKWARD + STEP + "if rank == 0:\n    steps += 1\n" + EVERY_SO_OFTEN},
        {"before": "steps = 0", "step": BACKWARD + COUNTED_STEP + EVERY_SO_OFTEN},
    ),
    "a stop by a counter of the first rank": (
        "rank-divergent-collective",
        {"before": "steps = 0", "step": BACKWARD + STEP + "if rank == 0:\n    steps += 1\n" + STOP},
        {
            "before": "steps = 0",
            "step": BACKWARD + STEP + "if rank == 0:\n    steps += 1\nelse:\n    steps += 1\n" + STOP,
        },
    ),
    "a sampler's seed from the clock": (
        "rank-dependent-shuffle",
        {"before": CLOCK_SEED.format("int(time.time())")},
        {"before": CLOCK_SEED.format("options.seed")},
    ),
    "a shuffled stream with no epoch": (
        "missing-set-epoch",
        {"before": STREAM},
        {"before": STREAM + "sampler = stream"},
    ),
    "a shuffled stream with uneven parts": ("uneven-rank-batches", {"before": STREAM}, {}),
    "an epoch that persistent workers never see": (
        "missing-set-epoch",
        {"before": OWN_STREAM.format(True)},
        {"before": OWN_STREAM.format(False)},
    ),
    "a step that is skipped for NaN": (
        "missing-zero-grad",
        {"step": NORM + "if not torch.isfinite(norm):\n    continue\n" + STEP},
        {"step": NORM + "if not torch.isfinite(norm):\n    optimizer.zero_grad()\n    continue\n" + STEP},
    ),
    "a step and its clearing under a test for NaN": (
        "missing-zero-grad",
        {"step": NORM + "if torch.isfinite(norm):\n" + indented(STEP)},
        {"step": "optimizer.zero_grad()\n" + NORM + "if torch.isfinite(norm):\n    optimizer.step()"},
    ),
    "an unseen function that only adjusts the model": (
        "missing-zero-grad",
        {"step": "options.set_drop_path(model, 0.1)\n" + BACKWARD + "optimizer.step()"},
        {"step": "options.reset(model, 0.1)\n" + BACKWARD + "optimizer.step()"},
    ),
    "an unseen optimizer with no telling name": (
        "missing-zero-grad",
        {"before": "rules = {'net': options.rule(model.parameters())}", "step": BACKWARD + "rules['net'].step()"},
        {"before": "rules = {'net': options.rule(options.rate)}", "step": BACKWARD + "rules['net'].step()"},
    ),
    "parameters that the first clip uses up": (
        "misplaced-clip",
        {"before": "weights = model.parameters()", "step": CLIP},
        {"before": "weights = list(model.parameters())", "step": CLIP},
    ),
    "parameters that the optimizer has used up": (
        "misplaced-clip",
        {"before": "weights = filter(None, model.parameters())\noptimizer = torch.optim.SGD(weights)", "step": CLIP},
        {"step": "weights = filter(None, model.parameters())\n" + CLIP},
    ),
    "no_sync one pass off": (
        "missing-gradient-sync",
        {"before": "import contextlib", "step": NO_SYNC.format("i")},
        {"before": "import contextlib", "step": NO_SYNC.format("(i + 1)")},
    ),
    "a mean over the length of the input": (
        "double-reduction",
        {"step": LOSS + "(loss / len(x)).backward()\n" + STEP},
        {"step": "(F.cross_entropy(model(x), y, reduction='sum') / len(x)).backward()\n" + STEP},
    ),
    "a count of all ranks with no factor for them": (
        "double-reduction",
        {"step": LOSS + "n = y.sum()\ndist.all_reduce(n)\n(loss * (y.sum() / n * options.weight)).backward()\n" + STEP},
        {
            "step": LOSS
            + "n = y.sum()\ndist.all_reduce(n)\n(loss * (y.sum() / n * options.dp_size)).backward()\n"
            + STEP
        },
    ),
    "a draw with no seed": (
        "rank-divergent-collective",
        {"before": "import random", "step": SOMETIMES},
        {"before": "import random\nrandom.seed(1)", "step": SOMETIMES},
    ),
    "a draw with the rank's seed": (
        "rank-divergent-collective",
        {"before": "import random\nrandom.seed(rank)", "step": SOMETIMES},
        {"before": "import random\nrandom.seed(rank)\nfrom project import seed_all\nseed_all()", "step": SOMETIMES},
    ),
    "a barrier under a test of the folder that it waits for": (
        "rank-divergent-collective",
        {"before": MAKE_FOLDER + "    dist.barrier()"},
        {"before": MAKE_FOLDER + "dist.barrier()"},
    ),
    "train mode on the first rank alone": (
        "train-in-eval-mode",
        {"after": "net.eval()\n" + VALIDATE + "if rank == 0:\n    net.train()"},
        {"after": "if rank == 0:\n" + indented("net.eval()\n" + VALIDATE + "net.train()")},
    ),
    "eval mode that a helper finds and restores": (
        "train-in-eval-mode",
        {"after": RESTORING},
        {"after": RESTORING + "net.train()"},
    ),
    "an average that has a mode of its own": (
        "eval-in-train-mode",
        {"before": AVERAGE, "after": "net.eval()\n" + VALIDATE.replace("net(", "average(") + "net.train()"},
        {"before": AVERAGE, "after": "average.eval()\n" + VALIDATE.replace("net(", "average(")},
    ),
    "crops, unlike samples of the dropout": (
        "eval-in-train-mode",
        {"after": CROPS.format("x[:, crop]")},
        {"after": CROPS.format("x")},
    ),
    "a step that a rank's own loss decides": (
        "missing-gradient-sync",
        {"step": BACKWARD + "if loss.isfinite():\n    optimizer.step()\noptimizer.zero_grad()"},
        {"step": NORM + "if norm.isfinite():\n    optimizer.step()\noptimizer.zero_grad()"},
    ),
    "a clip on the first rank alone": (
        "missing-gradient-sync",
        {"step": BACKWARD + "if rank == 0:\n    print(nn.utils.clip_grad_norm_(net.parameters(), 1.0))\n" + STEP},
        {"step": BACKWARD + "if rank == 0:\n    print(nn.utils.clip_grad_norm_(net.parameters(), 1e9))\n" + STEP},
    ),
    "a clearing on the first rank alone": (
        "missing-gradient-sync",
        {"step": BACKWARD + "optimizer.step()\nif rank == 0:\n    optimizer.zero_grad()"},
        {"step": BACKWARD + "optimizer.step()\nif rank == 0:\n    optimizer.zero_grad()\nelse:\n    net.zero_grad()"},
    ),
    "a rate that the first rank alone sets": (
        "missing-gradient-sync",
        {"step": "if rank == 0:\n" + indented(WARM_UP) + BACKWARD + STEP},
        {"step": WARM_UP + BACKWARD + STEP},
    ),
    "a barrier after a return for a file that is there": (
        "rank-divergent-collective",
        {"before": PREPARE + "    dist.barrier()\nprepare()"},
        {"before": PREPARE + "prepare()\ndist.barrier()"},
    ),
    "a clearing for each part of a batch": (
        "missing-zero-grad",
        {"step": "for part in options.parts:\n" + indented("optimizer.zero_grad()\n" + BACKWARD) + "optimizer.step()"},
        {"step": "optimizer.zero_grad()\nfor part in options.parts:\n" + indented(BACKWARD) + "optimizer.step()"},
    ),
    "a clip in each pass of a loop that counts its steps": (
        "misplaced-clip",
        {"before": "steps = 0", "step": BACKWARD + CLIP_ALL + NOW_AND_THEN + indented(COUNTED_STEP) + STOP},
        {"before": "steps = 0", "step": BACKWARD + NOW_AND_THEN + indented(CLIP_ALL + COUNTED_STEP) + STOP},
    ),
    "a draw, unlike a temporary name": (
        "rank-divergent-collective",
        {"before": "import random", "step": SOMETIMES.replace("0.1", "options.share")},
        {
            "before": "import tempfile",
            "step": SOMETIMES.replace("random.random() < 0.1", "int(tempfile.mkdtemp()) < i"),
        },
    ),
    "a model that is told no divisor": (
        "unscaled-accumulation",
        {
            "step": "options.model(x, labels=y).backward()\n"
            + NOW_AND_THEN
            + indented("options.optimizer.step()\noptions.optimizer.zero_grad()")
        },
        {
            "step": "options.model(x, loss_ctx=y).backward()\n"
            + NOW_AND_THEN
            + indented("options.optimizer.step()\noptions.optimizer.zero_grad()")
        },
    ),
    "networks in a Munch": (
        "eval-in-train-mode",
        {"before": MUNCH, "after": VALIDATE.replace("net(", "nets.a(")},
        {
            "before": MUNCH,
            "after": "[nets[key].eval() for key in nets]\n" + VALIDATE.replace("net(", "nets.a(") + "net.train()",
        },
    ),
    "a sampler that attrs makes": (
        "missing-set-epoch",
        {"before": ATTRS},
        {"before": ATTRS + "sampler = data.order"},
    ),
    "a batch that is tried again, with no update after it": (
        "scaler-protocol",
        {"before": SCALER, "step": RETRY},
        {"before": SCALER, "step": RETRY + "scaler.update()"},
    ),
    "a scaler for each step": ("scaler-protocol", {"step": SCALER + SCALED}, {"before": SCALER, "step": SCALED}),
    "a schedule that advances twice": (
        "schedule-length-mismatch",
        {"before": SCHEDULE, "step": BACKWARD + STEP + "schedule.step()\nschedule.step()"},
        {"before": SCHEDULE, "step": BACKWARD + STEP + "schedule.step()"},
    ),
    "a schedule that only the first rank advances": (
        "schedule-length-mismatch",
        {"before": SCHEDULE, "step": BACKWARD + STEP + "if rank == 0:\n    schedule.step()"},
        {"before": SCHEDULE, "step": BACKWARD + STEP + "if rank == 0:\n    schedule.step()\ndist.broadcast(x, 0)"},
    ),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_slip_in_a_loop(ranklint, slip):
    rule, wrong, right = SLIPS[slip]
    assert fires(ranklint, rule, **wrong)
    assert not fires(ranklint, rule, **right)


PLAIN = PROGRAM.format(before="", step=indented(BACKWARD + STEP, 2), after="")
SET_UP = PLAIN[: PLAIN.index("for epoch")]
WHOLE_SET = PLAIN.replace("sampler = Dist", "training_set = torchvision.datasets.MNIST('.')\nsampler = Dist")
RESUMED = PLAIN.replace("range(options.epochs)", "range(start, options.epochs)").replace("for epoch", "{}\nfor epoch")
ONE_RANK_READS = "start = 0\nif rank == 0:\n    start = torch.load(options.file)['epoch']\n"
POPPED = "stored = torch.load(options.file)\nnet.load_state_dict(stored.pop('net'))\nstart = stored.pop('epoch')\n"
STEPS = "for _ in range(options.steps):\n    x, y = next(batches)\n" + indented(BACKWARD + STEP)
ENDLESS = """\
def endless():
    for epoch in itertools.count():
        sampler.set_epoch(epoch)
        yield from loader
"""
SPLIT = "training_set, validation_set = torch.utils.data.random_split(training_set, [0.9, 0.1])\n"
STREAM = """\
import random
class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        files = list(options.files)
        random.Random({}).shuffle(files)
        yield from files[rank :: dist.get_world_size()]
for x, y in DataLoader(Stream()):
""" + indented(BACKWARD + STEP)
OWN_SAMPLER = """\
class Order(torch.utils.data.Sampler):
    def set_epoch(self, epoch):
        self.epoch = epoch
    def __iter__(self):
        generator = torch.Generator(){}
        return iter(torch.randperm(options.count, generator=generator)[rank :: dist.get_world_size()])
sampler = Order()
"""
SHARDED = """\
import torch.distributed.checkpoint as dcp
from torch.distributed.checkpoint.state_dict import get_model_state_dict, get_optimizer_state_dict
state = {{'model': get_model_state_dict(model), 'epoch': 0, {}}}
dcp.load(state, checkpoint_id=options.folder)
start = state['epoch']
"""
ACCELERATE = """\
import torch
import torch.distributed as dist
import torch.nn.functional as F
from accelerate import Accelerator
from project import options, training_set
from torch.optim.lr_scheduler import StepLR

accelerator = Accelerator(gradient_accumulation_steps=4)
model = torch.nn.Linear(4, 2)
optimizer = torch.optim.AdamW(model.parameters())
loader = torch.utils.data.DataLoader(training_set, 8)
schedule = StepLR(optimizer, 30)
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
for epoch in range(options.epochs):
    for x, y in loader:
        with accelerator.accumulate(model):
            accelerator.backward(F.cross_entropy(model(x), y))
            optimizer.step()
            optimizer.zero_grad()
    schedule.step()
    if accelerator.is_main_process:
        accelerator.save(model.state_dict(), options.file)
        torch.save(schedule.state_dict(), options.other_file)
"""
PREPARED_SCHEDULE = ACCELERATE.replace("StepLR(optimizer, 30)", "accelerator.prepare(StepLR(optimizer, 30))")
DEEPSPEED = """\
import deepspeed
import torch
import torch.nn.functional as F
from project import loader, options

deepspeed.init_distributed()
net = torch.nn.Linear(4, 2)
A = options.passes
settings = {"gradient_accumulation_steps": A, "zero_optimization": {"stage": 3}}
engine, *_ = deepspeed.initialize(model=net, config=settings)
for i, (x, y) in enumerate(loader):
    engine.backward(F.cross_entropy(engine(x), y))
    engine.step()
"""
GATHER = "with deepspeed.zero.GatheredParameters(net.parameters()):\n    print(net)\n"
PREDICT = "with torch.no_grad():\n    print(engine(options.sample))\n"
ON_FIRST = "if engine.global_rank == 0:\n"
LIGHTNING = """\
import lightning as L
import torch
import torch.nn.functional as F
from lightning.pytorch.callbacks import ModelCheckpoint
from project import training_set, validation_set
from torch import nn
from torch.utils.data import DataLoader


class Student(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Linear(4, 2)
        self.teacher = nn.Sequential(nn.Linear(4, 2), nn.Dropout())
        self.teacher.load_state_dict(torch.load("teacher.pt"))
        self.teacher.requires_grad_(False)

    def on_train_epoch_start(self):
        self.teacher.eval()

    def training_step(self, batch, index):
        loss = F.mse_loss(self.net(batch), self.teacher(batch))
        return loss

    def validation_step(self, batch, index):
        self.log_dict({"error": self.net(batch).mean()}, sync_dist=True)

    def configure_optimizers(self):
        return torch.optim.AdamW(self.net.parameters())


trainer = L.Trainer(devices=8, callbacks=[ModelCheckpoint(monitor="error")])
trainer.fit(Student(), DataLoader(training_set, 8), DataLoader(validation_set, 8))
"""
CALLBACK = """\
from project import model, training_set
from transformers import Trainer, TrainerCallback


class Stop(TrainerCallback):
    def on_step_end(self, args, state, control, **kwargs):
        if state.global_step > 100:
            control.should_training_stop = True


Trainer(model, train_dataset=training_set, callbacks=[Stop()]).train()
"""

COSINE = "schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.steps)\n"
ADVANCED = RESUMED + "        schedule.step()\n"
STATEFUL = (
    COSINE
    + """\
import torch.distributed.checkpoint as dcp
from torch.distributed.checkpoint.state_dict import set_model_state_dict, set_optimizer_state_dict
class State:
    epoch = 0
    def load_state_dict(self, stored):
        set_model_state_dict(model, stored['model'])
        set_optimizer_state_dict(model, optimizer, stored['optimizer'])
        self.epoch = stored['epoch']
state = State()
dcp.load({{'state': state, {}}}, checkpoint_id=options.folder)
start = state.epoch
"""
)
RENAMED = """\
stored = torch.load(options.file)
net.load_state_dict({name.replace('module.', ''): weights for name, weights in stored['net'].items()})
start = stored['epoch']
"""
HANDED_OVER = """\
import torch
def train(model, optimizer, scheduler, loader, path, epochs):
    stored = torch.load(path)
    model.load_state_dict(stored['model'])
    optimizer.load_state_dict(stored['optimizer'])
    scheduler.load_state_dict(stored['scheduler'])
    for epoch in range(stored['epoch'], epochs):
        for batch in loader:
            optimizer.zero_grad()
            model(batch).mean().backward()
            optimizer.step()
        scheduler.step()
"""
TWO_PREPARATIONS = """\
import argparse
import math
import torch
from accelerate import Accelerator
from diffusers.optimization import get_scheduler
from project import training_set

parser = argparse.ArgumentParser()
parser.add_argument("--shape", default="cosine")
options = parser.parse_args()
accelerator = Accelerator()
model, encoder = torch.nn.Linear(4, 2), torch.nn.Linear(4, 4)
optimizer = torch.optim.AdamW(model.parameters())
loader = torch.utils.data.DataLoader(training_set, 8)
schedule = get_scheduler(options.shape, optimizer, num_training_steps=options.epochs * len(loader) * SCALE)
if options.with_encoder:
    model, encoder, optimizer, loader, schedule = accelerator.prepare(model, encoder, optimizer, loader, schedule)
else:
    model, optimizer, loader, schedule = accelerator.prepare(model, optimizer, loader, schedule)
for epoch in range(options.epochs):
    for x in loader:
        accelerator.backward(model(x).mean())
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
"""
CONSTANT_BY_DEFAULT = TWO_PREPARATIONS.replace('"cosine"', '"constant"').replace("SCALE", "accelerator.num_processes")
FSDP_IN_FLOAT16 = PROGRAM.format(before="{}", step=indented(SCALED, 2), after="").replace(
    "nn.parallel.DistributedDataParallel", "dist.fsdp.FullyShardedDataParallel"
)
SETTINGS_IN_A_CLASS = """\
class Settings:
    waits = False
for name, value in options.items():
    {}
"""
WAITS_IF_SET = PLAIN.replace("for epoch", "{}\nfor epoch").replace(
    "optimizer.zero_grad()", "optimizer.zero_grad()\n        if Settings.waits and rank == 0: dist.barrier()"
)
RANDOM_CROPS = PLAIN.replace(
    "for epoch",
    """\
import numpy as np
class Crops(torch.utils.data.Dataset):
    def __getitem__(self, index):
        return options.crops[np.random.randint(100)]
def start_worker(worker):
    np.random.seed({} + worker)
loader = DataLoader(Crops(), 8, num_workers=4, worker_init_fn=start_worker)
for epoch""",
)
IN_THE_BACKGROUND = PLAIN.replace("for epoch", "import threading\nwriter = threading.Thread()\nfor epoch")
UNMONITORED = LIGHTNING.replace(', callbacks=[ModelCheckpoint(monitor="error")]', "")
FROM_THE_COMMAND_LINE = LIGHTNING[: LIGHTNING.index("trainer = ")] + (
    "from lightning.pytorch.cli import LightningCLI\n"
    "LightningCLI(Student, trainer_defaults={'callbacks': [ModelCheckpoint(monitor='error')]})\n"
)
OWN_LOSS = """\
from transformers import Trainer
class Distiller(Trainer):
    def compute_loss(self, model, inputs):
        student = {}
        return student(inputs.to(model.device)).logits.mean()
"""
LIBRARY_CLIP = """\
from accelerate import Accelerator
class Trainer:
    def __init__(self, model, optimizer, passes=1, bound=1.0):
        self.accelerator = Accelerator(gradient_accumulation_steps=passes)
        self.model, self.optimizer = self.accelerator.prepare(model, optimizer)
        self.bound = bound
    def train(self, loader):
        for batch in loader:
            with self.accelerator.accumulate(self.model):
                self.accelerator.backward(self.model(batch))
                if self.bound > 0{}:
                    self.accelerator.clip_grad_norm_(self.model.parameters(), self.bound)
                self.optimizer.step()
                self.optimizer.zero_grad()
"""
FILLED_LATER = """\
class Trainer:
    def __init__(self, model):
        self.model = model
        self.optimizer = None
    def train_on(self, batches):
        self.optimizer.zero_grad()
        for batch in batches:
            {}
            self.model(batch).backward()
        self.optimizer.step()
"""
LIBRARY_DEVICE = """\
import torch
import torch.distributed as dist
MACHINE = None
def get_local_rank():
    return dist.get_rank(group=MACHINE)
def set_up():
    torch.cuda.set_device({})
    dist.barrier()
"""

RESETS = PLAIN.replace("optimizer.zero_grad()", "for layer in net.modules():\n            layer.{}()")
OUTPUT_BY_NAME = """\
from transformers.modeling_outputs import CausalLMOutput
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.head, self.output = nn.Linear(4, 2), CausalLMOutput()
    def forward(self, x):
        self.output.__setitem__('logits', self.head(x))
        return self.output
net = Net()
model = """
MASKED = PLAIN.replace("model = ", OUTPUT_BY_NAME).replace(
    "F.cross_entropy(model(x), y)", "F.kl_div(model(x).logits[y == 1], y, reduction='batchmean'){}"
)
RESTORED_IN_FLAX = """\
import jax
import optax
from flax.training import checkpoints, train_state
class State(train_state.TrainState):
    def descend(self, gradients):
        updates, _ = self.tx.update(gradients, self.opt_state)
        return self.replace(params=optax.apply_updates(self.params, updates))
def step(state, x):
    gradients = jax.grad(lambda params: jax.numpy.mean(state.apply_fn(params, x) ** 2))(state.params)
    return state.descend(jax.lax.{}(gradients, 'devices'))
def train(model, params, batches):
    state = State.create(apply_fn=model.apply, params=params, tx=optax.sgd(0.1))
    state = checkpoints.restore_checkpoint('out', state)
    for x in batches:
        state = jax.pmap(step, 'devices')(state, x)
"""

WINDOWS = (
    SET_UP
    + """\
import numpy as np
{}
tokens = np.memmap(options.file)
for _ in range(options.steps):
    starts = {}
    x = torch.stack([torch.from_numpy(tokens[i : i + 64]) for i in starts])
    y = torch.stack([torch.from_numpy(tokens[i + 1 : i + 65]) for i in starts])
"""
    + indented(BACKWARD + STEP)
)
PICKED_MODEL = RESUMED.replace("model = ", "if options.is_small:\n    net = nn.Linear(4, 2)\nmodel = ")
LOADED_IF_ASKED = """\
start = 0
if options.resume:
    stored = torch.load(options.file)
    net.load_state_dict(stored['net'])
    start = stored['next_epoch']
"""
COUNTED_ON = (
    PLAIN.replace("for epoch", LOADED_IF_ASKED + "for epoch")
    + "        start += 1\n    if rank == 0:\n        torch.save({{'step': start, {}}}, options.file)\n"
)
WITH_NOISE = PLAIN.replace("for epoch", COSINE + "from project import noise_scheduler\nfor epoch") + (
    "        noise_scheduler.step(x, i, y)\n"
)

HANDED_TO = (
    PLAIN + "    from project import {0}\n    for batch in validation_loader:\n        print({0}(model, batch))\n"
)
KERAS_ON_TORCH = """\
import keras
import torch
from project import loader
model = keras.Sequential([keras.layers.Dense(4)])
optimizer = torch.optim.Adam(model.trainable_weights)
for x in loader:
    {}
    model(x).mean().backward()
    optimizer.step()
"""
METHODS_IN_A_RING = """\
import torch
from transformers import AutoModel
class Trainer:
    def __init__(self):
        self.model = AutoModel.from_pretrained('bert')
        self.optimizer = torch.optim.AdamW(self.model.parameters())
    def step(self, batch, train):
        self.optimizer.zero_grad()
        self.model(batch).loss.backward()
        self.optimizer.step()
    def epoch(self, loader, train):
        {}
        for batch in loader:
            self.step(batch, train)
    def train(self, loader):
        self.epoch(loader, True)
"""

FIRST_THEN_OTHERS = SET_UP + "if rank == 0:\n    dist.barrier()\n{}\nif rank != 0:\n    dist.barrier()\n"
TWO_SPREADS = (
    SET_UP
    + """\
from project import criterion, make_model
model = make_model()
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for epoch in range(9):
    {}
    for batch in DataLoader(training_set):
        optimizer.zero_grad()
        criterion(**model(**batch), **batch).backward()
        optimizer.step()
    model.eval()
    with torch.no_grad():
        for batch in validation_loader:
            print(model(**batch))
"""
)

PROGRAMS = {
    "a broadcast between the halves of a barrier": (
        "rank-divergent-collective",
        FIRST_THEN_OTHERS.format("dist.broadcast_object_list([None])"),
        FIRST_THEN_OTHERS.format("print(rank)"),
    ),
    "outputs that are spread beside the batch": (
        "train-in-eval-mode",
        TWO_SPREADS.format("pass"),
        TWO_SPREADS.format("model.train()"),
    ),
    "a model that unseen code evaluates": (
        "eval-in-train-mode",
        HANDED_TO.format("run"),
        HANDED_TO.format("inference"),
    ),
    "Keras on PyTorch": (
        "missing-zero-grad",
        KERAS_ON_TORCH.format("pass"),
        KERAS_ON_TORCH.format("model.zero_grad()"),
    ),
    "methods that all seem to call each other": (
        "train-in-eval-mode",
        METHODS_IN_A_RING.format("pass"),
        METHODS_IN_A_RING.format("self.model.train()"),
    ),
    "windows that PyTorch picks with one seed": (
        "unsharded-data",
        WINDOWS.format("torch.manual_seed(7)", "torch.randint(len(tokens), (8,))"),
        WINDOWS.format("torch.manual_seed(7 + rank)", "torch.randint(len(tokens), (8,))"),
    ),
    "windows that NumPy picks with one seed": (
        "unsharded-data",
        WINDOWS.format("np.random.seed(7)", "np.random.randint(0, len(tokens), size=8)"),
        WINDOWS.format("torch.manual_seed(7)", "np.random.randint(0, len(tokens), size=8)"),
    ),
    "a sampler that no loader gets": (
        "unsharded-data",
        PLAIN.replace("options.size, sampler=sampler)", "options.size, shuffle=True)"),
        PLAIN,
    ),
    "a checkpoint for whichever model was picked": (
        "incomplete-resume",
        PICKED_MODEL.format(LOADED_IF_ASKED),
        PICKED_MODEL.format(LOADED_IF_ASKED + "    optimizer.load_state_dict(stored['optimizer'])"),
    ),
    "an optimizer that is saved with the step and never read": (
        "incomplete-resume",
        COUNTED_ON.format("'optimizer': optimizer.state_dict()"),
        COUNTED_ON.format("'net': net.state_dict()"),
    ),
    "a schedule that never advances beside one of noise": (
        "schedule-length-mismatch",
        WITH_NOISE,
        WITH_NOISE.replace("noise_scheduler", "scheduler"),
    ),
    "layers whose state is reset": ("missing-zero-grad", RESETS.format("reset"), RESETS.format("reset_grad")),
    "an output that is stored by name": (
        "double-reduction",
        MASKED.format(" / dist.get_world_size()"),
        MASKED.format(""),
    ),
    "a state that Flax restores": (
        "missing-global-average",
        RESTORED_IN_FLAX.format("psum"),
        RESTORED_IN_FLAX.format("pmean"),
    ),
    "a distributed checkpoint of objects that lack the schedule": (
        "incomplete-resume",
        ADVANCED.format(STATEFUL.format("")),
        ADVANCED.format(STATEFUL.format("'schedule': schedule")),
    ),
    "a checkpoint whose weights are renamed": (
        "incomplete-resume",
        RESUMED.format(RENAMED),
        RESUMED.format(RENAMED + "optimizer.load_state_dict(stored['optimizer'])"),
    ),
    "a schedule that a trainer is handed": (
        "incomplete-resume",
        HANDED_OVER.replace("scheduler.load_state_dict", "print"),
        HANDED_OVER,
    ),
    "an optimizer that a trainer is handed": (
        "incomplete-resume",
        HANDED_OVER.replace("optimizer.load_state_dict", "print"),
        HANDED_OVER.replace("scheduler.load_state_dict", "print").replace("scheduler.step()", "scheduler.step(epoch)"),
    ),
    "a loader that each branch prepares": (
        "schedule-length-mismatch",
        TWO_PREPARATIONS.replace("SCALE", "accelerator.num_processes"),
        TWO_PREPARATIONS.replace("SCALE", "1"),
    ),
    "a schedule that is constant only by default": (
        "schedule-length-mismatch",
        CONSTANT_BY_DEFAULT,
        CONSTANT_BY_DEFAULT.replace("options.shape", "'constant'"),
    ),
    "a plain loss scaler under FSDP": (
        "scaler-protocol",
        FSDP_IN_FLOAT16.format(SCALER),
        FSDP_IN_FLOAT16.format("scaler = dist.fsdp.sharded_grad_scaler.ShardedGradScaler()"),
    ),
    "a class of settings that the command line overrides": (
        "rank-divergent-collective",
        WAITS_IF_SET.format(SETTINGS_IN_A_CLASS.format("setattr(Settings, name, value)")),
        WAITS_IF_SET.format(SETTINGS_IN_A_CLASS.format("pass")),
    ),
    "workers that start from the same seeds in every epoch": (
        "duplicated-worker-data",
        RANDOM_CROPS.format("options.seed"),
        RANDOM_CROPS.format("torch.initial_seed() % 2**31"),
    ),
    "a collective that waits for a thread": (
        "rank-divergent-collective",
        IN_THE_BACKGROUND + "        if not writer.is_alive():\n            dist.barrier()\n",
        IN_THE_BACKGROUND + "        if not writer.is_alive():\n            print(i)\n        dist.barrier()\n",
    ),
    "a metric that is only logged": ("unreduced-metric", UNMONITORED.replace(", sync_dist=True", ""), UNMONITORED),
    "a monitored metric under LightningCLI": (
        "unreduced-metric",
        FROM_THE_COMMAND_LINE.replace(", sync_dist=True", ""),
        FROM_THE_COMMAND_LINE,
    ),
    "a Trainer's loss from the unwrapped model": (
        "missing-gradient-sync",
        OWN_LOSS.format("model.module if hasattr(model, 'module') else model"),
        OWN_LOSS.format("model"),
    ),
    "a library's clip under one of its options": (
        "misplaced-clip",
        LIBRARY_CLIP.format(""),
        LIBRARY_CLIP.format(" and self.accelerator.sync_gradients"),
    ),
    "an optimizer that another method makes": (
        "missing-zero-grad",
        FILLED_LATER.format("self.optimizer.zero_grad()"),
        FILLED_LATER.format("pass"),
    ),
    "a library that picks the device by the global rank": (
        "local-rank-as-global",
        LIBRARY_DEVICE.format("dist.get_rank()"),
        LIBRARY_DEVICE.format("get_local_rank()"),
    ),
    "a loader that is cycled": (
        "missing-set-epoch",
        SET_UP + "import itertools\nbatches = itertools.cycle(loader)\n" + STEPS,
        SET_UP + "import itertools\n" + ENDLESS + "batches = endless()\n" + STEPS,
    ),
    "the shard of rank 0 on every rank": (
        "unsharded-data",
        "import torchvision\n" + WHOLE_SET.replace("Sampler(training_set)", "Sampler(training_set, options.ranks, 0)"),
        "import torchvision\n"
        + WHOLE_SET.replace("Sampler(training_set)", "Sampler(training_set, options.ranks, rank)"),
    ),
    "a random split with no seed": (
        "rank-dependent-shuffle",
        PLAIN.replace("sampler = Dist", SPLIT + "sampler = Dist", 1),
        PLAIN.replace("sampler = Dist", "torch.manual_seed(1)\n" + SPLIT + "sampler = Dist", 1),
    ),
    "a stream that deals out its own order": (
        "rank-dependent-shuffle",
        SET_UP + STREAM.format("options.seed + rank"),
        SET_UP + STREAM.format("options.seed"),
    ),
    "a sampler's generator that nobody seeds": (
        "missing-set-epoch",
        PLAIN.replace("sampler = DistributedSampler(training_set)", OWN_SAMPLER.format("")),
        PLAIN.replace("sampler = DistributedSampler(training_set)", OWN_SAMPLER.format(".manual_seed(self.epoch)")),
    ),
    "a distributed checkpoint of the weights alone": (
        "incomplete-resume",
        RESUMED.format(SHARDED.format("")),
        RESUMED.format(SHARDED.format("'optimizer': get_optimizer_state_dict(model, optimizer)")),
    ),
    "an epoch that one rank reads": (
        "incomplete-resume",
        RESUMED.format(ONE_RANK_READS),
        RESUMED.format(ONE_RANK_READS + "start = torch.tensor(start)\ndist.broadcast(start, 0)"),
    ),
    "a checkpoint whose entries are popped": (
        "incomplete-resume",
        RESUMED.format(POPPED),
        RESUMED.format(POPPED + "optimizer.load_state_dict(stored.pop('optimizer'))"),
    ),
    "passes that Accelerate divides by and nothing adds up": (
        "double-reduction",
        ACCELERATE.replace("accelerator.accumulate(model)", "accelerator.autocast()"),
        ACCELERATE,
    ),
    "milestones in epochs that Accelerate advances": (
        "schedule-length-mismatch",
        PREPARED_SCHEDULE,
        PREPARED_SCHEDULE.replace("30", "30 * accelerator.num_processes"),
    ),
    "DeepSpeed's step in one pass of A": (
        "unscaled-accumulation",
        DEEPSPEED.replace("    engine.step()", "    if (i + 1) % A == 0:\n        engine.step()"),
        DEEPSPEED,
    ),
    "ZeRO's shards gathered by one rank": (
        "rank-divergent-collective",
        DEEPSPEED + ON_FIRST + indented(GATHER),
        DEEPSPEED + GATHER,
    ),
    "a pass of one rank under ZeRO 3": (
        "rank-divergent-collective",
        DEEPSPEED + ON_FIRST + indented(PREDICT),
        DEEPSPEED.replace('"stage": 3', '"stage": 2') + ON_FIRST + indented(PREDICT),
    ),
    "a monitored metric in a dict": ("unreduced-metric", LIGHTNING.replace(", sync_dist=True", ""), LIGHTNING),
    "a teacher in Lightning": ("eval-in-train-mode", LIGHTNING.replace("self.teacher.eval()", "pass"), LIGHTNING),
    "a step of Lightning that one rank skips": (
        "rank-divergent-collective",
        LIGHTNING.replace("return loss", "return None if loss.isnan() else loss"),
        LIGHTNING,
    ),
    "a stop that one rank asks of the Trainer": (
        "rank-divergent-collective",
        CALLBACK.replace("if state.global", "if state.is_world_process_zero and state.global"),
        CALLBACK,
    ),
}


@pytest.mark.parametrize("slip", PROGRAMS)
def test_slip_in_a_program(ranklint, slip):
    rule, wrong, right = PROGRAMS[slip]
    assert rule in rules_on(ranklint, wrong)
    assert rule not in rules_on(ranklint, right)
