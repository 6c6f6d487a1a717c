"""Fixtures for every test that trains: `runtime` starts the reference runtime, `frameworks` the real frameworks."""

import json
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("RANKLINT", Path(__file__).parent / "build/ranklint")).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FRAMEWORKS = Path(os.environ.get("RANKLINT_FRAMEWORKS", CACHE / "ranklint/frameworks"))
HANG_SECONDS = 300


class Runtime:
    folder = BUILD
    backend = os.environ.get("RANKLINT_TEST_BACKEND", "cpu")
    trainer = BUILD / f"ranklint-runtime-{backend}"

    def launch(self, ranks, *command):
        words = [str(word) for word in (BUILD / "ranklint-mpirun", ranks, *command)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(words, text=True, **pipes) as process:
            try:
                output, errors = process.communicate(timeout=HANG_SECONDS)
            finally:
                process.terminate()  # not kill, so that mpirun takes its ranks with it
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def train(self, ranks, flags):
        """The trainer's records."""
        done = self.launch(ranks, self.trainer, *flags.split())
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


@pytest.fixture(scope="session")
def runtime():
    if not Runtime.trainer.exists():
        pytest.skip(f"{Runtime.trainer} is not built; `make runtime` builds it")
    return Runtime()


@pytest.fixture(scope="session")
def frameworks():
    """Runs a script with the Python that has PyTorch and TensorFlow, and returns its standard output."""
    if not (FRAMEWORKS / "installed.txt").exists():
        pytest.skip(f"the frameworks are not in {FRAMEWORKS}; `make install-frameworks` installs them")

    def run(script, *arguments, stdin=""):
        done = subprocess.run(
            [FRAMEWORKS / "bin/python", script, *arguments],
            env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
