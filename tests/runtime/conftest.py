"""The CUDA back end's ranks start with no MPI, on a GPU or on the stand-in for one."""

import importlib.util
import json
import os
import subprocess
import sys

import pytest

HANG_SECONDS = 300


class CudaRuntime:
    backend = "cuda"

    def __init__(self, folder):
        self.folder = folder
        self.trainer = folder / "ranklint-runtime-cuda"
        self.launcher = folder / "ranklint-launch"

    def launch(self, ranks, *command, **variables):
        return subprocess.run(
            [self.launcher, str(ranks), *command],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )

    def train(self, ranks, flags):
        done = self.launch(ranks, self.trainer, *flags.split())
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


@pytest.fixture(scope="session")
def runtime(runtime):
    return CudaRuntime(runtime.folder) if runtime.backend == "cuda" else runtime


@pytest.fixture(scope="session")
def simulated(runtime):
    stand_in = CudaRuntime(runtime.folder / "tests/simulated-gpu")
    if not stand_in.trainer.exists():
        pytest.skip("this build has no CUDA back end or no tests, so the simulated GPU is not built")
    return stand_in


@pytest.fixture(scope="session")
def pytorch(runtime, request):
    """Runs a script and returns its output: on a GPU with the PyTorch that is there, and otherwise with the pinned."""
    if runtime.backend != "cuda":
        return request.getfixturevalue("frameworks")
    if not importlib.util.find_spec("torch"):
        pytest.skip(f"{sys.executable} has no PyTorch; `make gpu-test PYTHON=...` names another Python")

    def run(script, *arguments, stdin=""):
        words = [sys.executable, script, *arguments]
        done = subprocess.run(words, input=stdin, capture_output=True, text=True, timeout=HANG_SECONDS)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
