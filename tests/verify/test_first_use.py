"""A ranklint with no runtime beside it builds one. tests/packaging does that from the wheel, with MPI."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def alone(ranklint, tmp_path):
    """Runs a copy of the program that has nothing beside it."""
    (tmp_path / "bin").mkdir()
    program = shutil.copy(ranklint.binary, tmp_path / "bin")

    def run(*words, **variables):
        environment = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": tmp_path / "a cache", **variables}
        done = subprocess.run(
            [program, "verify", "missing-set-epoch", *words],
            env={name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    return run


def folder_of(tmp_path, *programs):
    (tmp_path / "tools").mkdir()
    for program in programs:
        (tmp_path / "tools" / program).symlink_to(shutil.which(program))
    return tmp_path / "tools"


@pytest.mark.parametrize(
    ("tools", "cause"), [([], "pip install cmake"), (["cmake"], "needs make"), (["cmake", "make"], "a C compiler")]
)
def test_a_missing_tool_is_named(alone, tmp_path, tools, cause):
    assert cause in alone(PATH=folder_of(tmp_path, *tools))


def test_missing_mpi_is_named(alone, tmp_path):
    (tmp_path / "toolchain.cmake").write_text("set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)")
    errors = alone("--backend", "cpu", CMAKE_TOOLCHAIN_FILE=tmp_path / "toolchain.cmake")
    assert "cpu back end is not installed, and cannot be built here\n  It needs MPI." in errors


def test_a_broken_nvcc_is_quoted(alone, tmp_path):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text("#!/bin/sh\necho 'unsupported GNU version' >&2; exit 1\n")
    nvcc.chmod(0o755)
    errors = alone("--backend", "cuda", PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert "It needs a working nvcc" in errors and "unsupported GNU version" in errors


def test_an_unwritable_cache_is_named(alone):
    assert "Cannot write in /dev/null/ranklint" in alone("--backend", "cpu", XDG_CACHE_HOME="/dev/null")


def test_a_chosen_folder_is_never_built(alone, tmp_path):
    assert "which RANKLINT_RUNTIME names" in alone(RANKLINT_RUNTIME=tmp_path)
    assert not (tmp_path / "a cache").exists()


def test_cuda_builds_once_against_nccl_as_pip_lays_it_out(alone, ranklint, tmp_path):
    lines = (ranklint.binary.parent / "CMakeCache.txt").read_text().splitlines()
    cache = {line.partition(":")[0]: Path(line.partition("=")[2]) for line in lines}
    if not cache.get("NCCL_LIBRARY", Path("NOTFOUND")).is_file():
        pytest.skip("this build found no nvcc and NCCL")
    wheel = tmp_path / "site [packages]/nvidia/nccl"
    for name, real in {
        "include/nccl.h": cache["NCCL_INCLUDE_DIR"] / "nccl.h",
        "lib/libnccl.so.2": cache["NCCL_LIBRARY"],
    }.items():
        (wheel / name).parent.mkdir(parents=True)
        (wheel / name).symlink_to(real)
    settings = {
        "PATH": f"{cache['CMAKE_CUDA_COMPILER'].parent}:{os.environ['PATH']}",
        "PYTHONPATH": wheel.parents[1],
        "LD_LIBRARY_PATH": cache["NCCL_LIBRARY"].parent,  # conda-forge's NCCL needs the C++ library beside it
        "CUDAARCHS": "80-virtual",
        "CUDA_VISIBLE_DEVICES": "",
    }

    first = alone("--backend", "cuda", **settings)
    assert "Building the cuda back end" in first and "no usable GPU" in first
    (trainer,) = tmp_path.glob("a cache/ranklint/*/cuda/ranklint-runtime-cuda")
    headers = subprocess.check_output(["objdump", "-p", trainer], text=True)
    assert str(wheel / "lib") in headers and "libnccl.so.2" in headers and "libmpi" not in headers
    second = alone("--backend", "cuda", **settings)
    assert "Building" not in second and "no usable GPU" in second

    # As the loader fails once NCCL is gone. With no tools, the new build stops at once.
    trainer.write_text("#!/bin/sh\nexit 127\n")
    assert "cannot be built here" in alone("--backend", "cuda", PATH=tmp_path)
