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
# Nothing reports its use, asks a hub, looks for an accelerator, or starts MPI by being imported.
SELF_CONTAINED = {
    "GLOO_SOCKET_IFNAME": "lo",
    "OMP_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "JAX_PLATFORMS": "cpu",
    "DS_ACCELERATOR": "cpu",
    "MPI4PY_RC_INITIALIZE": "0",
}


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


def python_of(environment, target, **variables):
    """Runs a script with an environment's Python, and returns its standard output."""
    if not (environment / "installed.txt").exists():
        pytest.skip(f"nothing is installed in {environment}; `make {target}` does that")

    def run(script, *arguments, stdin="", launcher=()):
        done = subprocess.run(
            [*launcher, environment / "bin/python", script, *arguments],
            env={**os.environ, **SELF_CONTAINED, **variables},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def frameworks():
    return python_of(FRAMEWORKS, "install-frameworks")


@pytest.fixture(scope="session")
def engines():
    return python_of(FRAMEWORKS.with_name("engines"), "install-frameworks")


@pytest.fixture(scope="session")
def heavy():
    return python_of(FRAMEWORKS.with_name("heavy"), "test-frameworks")


@pytest.fixture(scope="session")
def horovod():
    return python_of(FRAMEWORKS.with_name("horovod"), "test-frameworks")


@pytest.fixture(scope="session")
def xla():
    # With no device named, it would look for a TPU. Its wheel expects to find libpython.
    folder = FRAMEWORKS.with_name("xla")
    return python_of(folder, "test-frameworks", PJRT_DEVICE="CPU", LD_LIBRARY_PATH=str(folder / "lib"))
