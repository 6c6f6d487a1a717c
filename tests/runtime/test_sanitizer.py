"""The compiled kernels under compute-sanitizer."""

import os
import shutil
import sys
from pathlib import Path

import pytest

# NCCL's start makes calls that are meant to fail, and its kernels are not ours to check.
OPTIONS = "--tool memcheck --error-exitcode 9 --report-api-errors no --kernel-name kns=run_elements"


@pytest.fixture(scope="module")
def sanitizer(runtime):
    if runtime.backend != "cuda":
        pytest.skip("it needs a GPU; `make gpu-test` runs it")
    # The machine's own fits its driver best. pip's is the last resort, and `make gpu-files` gathers one.
    wheels = [str(folder) for path in sys.path for folder in Path(path).glob("nvidia/*/bin")]
    folders = [os.environ["PATH"], "/usr/local/cuda/bin", *wheels]
    found = list(filter(None, (shutil.which("compute-sanitizer", path=folder) for folder in folders)))
    for program in found:
        if "started" in runtime.launch(1, program, "/bin/echo", "started").stdout:
            return program
    pytest.skip(f"no compute-sanitizer here can start a program; found {found or 'none'}")


# Between them they run every kernel, and with a batch that fills no whole block of threads.
@pytest.mark.parametrize(
    "flags", ["--momentum 0.9 --clip 0.1 --sequence 8", "--optimizer adam --rate 0.01 --no-train-mode"]
)
def test_kernels_stay_within_their_buffers(runtime, sanitizer, flags):
    words = f"--epochs 2 --samples 600 --batch 299 {flags}".split()
    done = runtime.launch(1, sanitizer, *OPTIONS.split(), runtime.trainer, *words)
    output = done.stdout + done.stderr
    if "Device not supported" in output:
        pytest.skip("compute-sanitizer does not support this device, or this kind of container")
    assert done.returncode == 0 and "ERROR SUMMARY: 0 errors" in output, output
    assert '"event":"end"' in output
