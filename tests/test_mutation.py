"""scripts/mutate.py plants bugs in a copy of a project, and counts those that ranklint finds."""

import subprocess
import sys

import pytest

from conftest import BINARY, BUGGY, REPOSITORY

CORRECT = BUGGY.replace("        for x, y in", "        sampler.set_epoch(epoch)\n        for x, y in")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/train.py").write_text(CORRECT)
    return tmp_path / "project"


def mutate(*words):
    command = [sys.executable, "-B", REPOSITORY / "scripts/mutate.py", "--ranklint", BINARY, *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_each_planted_bug_is_counted_and_the_project_is_untouched(project):
    lines = mutate(f"demo={project}").stdout.splitlines()
    assert lines[:3] == [
        "demo\ttrain.py:13\tdrop set_epoch\tcaught",
        "demo\ttrain.py:15\tdrop zero_grad\tcaught",
        "demo\ttrain.py:17\textra division\tcaught",
    ]
    assert lines[-1].split() == ["3", "of", "3", "in", "all"]
    assert (project / "train.py").read_text() == CORRECT


WHOLE_TRAINER = """\
import os

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

from options import options

dist.init_process_group("nccl")
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
data = TensorDataset(torch.randn(64, 8), torch.randn(64, 1))
sampler = DistributedSampler(data)
loader = DataLoader(data, 8, sampler=sampler)
model = DistributedDataParallel(torch.nn.Linear(8, 1))
optimizer = torch.optim.AdamW(model.parameters())
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.epochs)
scaler = torch.amp.GradScaler()
first = 0
if os.path.exists("last.pt"):
    stored = torch.load("last.pt")
    model.load_state_dict(stored["model"])
    optimizer.load_state_dict(stored["optimizer"])
    scheduler.load_state_dict(stored["scheduler"])
    first = stored["epoch"]
for epoch in range(first, options.epochs):
    sampler.set_epoch(epoch)
    for i, (x, y) in enumerate(loader):
        loss = torch.nn.functional.mse_loss(model(x), y)
        loss = loss / options.accumulation
        scaler.scale(loss).backward()
        if (i + 1) % options.accumulation == 0:
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
    scheduler.step()
    shown = loss.detach().clone()
    dist.all_reduce(shown, op=dist.ReduceOp.AVG)
    print(shown.item())
    if dist.get_rank() == 0:
        parts = {"model": model, "optimizer": optimizer, "scheduler": scheduler}
        torch.save({"epoch": epoch + 1, **{name: part.state_dict() for name, part in parts.items()}}, "last.pt")
"""


def test_each_further_kind_is_planted_and_found(project):
    (project / "train.py").write_text(WHOLE_TRAINER)
    rows = [line.split("\t") for line in mutate("--further", project).stdout.splitlines() if "\t" in line]
    assert {kind: outcome for _, _, kind, outcome in rows} == dict.fromkeys(
        [
            "drop the division by A",
            "skip on a rank's own loss",
            "clip before backward",
            "drop the scaler's update",
            "drop the schedule's step",
            "advance with each batch",
            "call the model inside the wrapper",
            "device by the global rank",
            "drop the sampler",
            "shard by the local rank",
            "shuffle by the rank",
            "save on every rank",
            "resume without the optimizer",
            "resume without the schedule",
            "reduce without a wait",
        ],
        "caught",
    )


def test_a_silent_analyzer_scores_nothing(project, tmp_path):
    silent = tmp_path / "silent"
    silent.write_text("#!/bin/sh\necho '{\"findings\": []}'\n")
    silent.chmod(0o755)
    assert mutate("--ranklint", silent, project).stdout.splitlines()[-1].split() == ["0", "of", "3", "in", "all"]


def test_a_harmless_mutant_is_left_out(project, tmp_path):
    (tmp_path / "harmless.tsv").write_text("repo\tplace\tkind\ndemo\ttrain.py:13\tdrop set_epoch\n")
    lines = mutate("--harmless", tmp_path / "harmless.tsv", f"demo={project}").stdout.splitlines()
    assert lines[0].endswith("\tharmless")
    assert lines[-1].split() == ["2", "of", "2", "in", "all"]


def test_a_missing_folder_is_named(tmp_path):
    done = mutate(tmp_path / "absent")
    assert done.returncode == 2
    assert "absent: no such folder" in done.stderr
