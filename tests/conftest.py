"""The `ranklint` fixture runs the binary that the variable RANKLINT names, in a project folder of the test's own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("RANKLINT", REPOSITORY / "build/ranklint")).resolve()
# By default a sanitizer exits with 1, which would pass for a finding.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}
HANG_SECONDS = 120
# ranklint would read the packages of the environment that runs the tests.
for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
    os.environ.pop(variable, None)

BUGGY = """\
import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler


def train(net, dataset, rate):
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(net)
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    sampler = DistributedSampler(dataset)
    loader = DataLoader(dataset, sampler=sampler)
    for epoch in range(10):
        for x, y in loader:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(x), y)
            loss.backward()
            optimizer.step()
"""


class Ranklint:
    def __init__(self, folder):
        self.folder = folder
        self.binary = BINARY

    def __call__(self, *words, stdin="", cwd=".", env=None):
        done = subprocess.run(
            [BINARY, *words],
            cwd=self.folder / cwd,
            env={**os.environ, **SANITIZER_OPTIONS, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
        )
        assert done.returncode in (0, 1, 2), f"crashed with {done.returncode}:\n{done.stderr}"
        return done

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def report(self, *words, **options):
        """The JSON output of `ranklint check`."""
        done = self("check", "--output-format", "json", *words, **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def flagged(self, *words, **options):
        """The path of each finding."""
        return [finding["path"] for finding in self.report(*words, **options)["findings"]]


@pytest.fixture
def ranklint(tmp_path):
    (tmp_path / ".git").mkdir()  # so that nothing around the folder is taken for part of the project
    return Ranklint(tmp_path)


@pytest.fixture
def buggy():
    """A program with one finding: the warning missing-set-epoch on line 13, with a note on line 10."""
    return BUGGY


@pytest.fixture
def correct():
    return BUGGY.replace("        for x, y", "        sampler.set_epoch(epoch)\n        for x, y")
