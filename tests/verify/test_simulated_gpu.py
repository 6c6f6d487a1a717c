"""The CUDA back end's host code, on the stand-in for CUDA and NCCL of tests/runtime/simulated.h."""

import contextlib
from pathlib import Path

import pytest


def running_commands():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):  # it has just ended
            yield path.read_bytes()


@pytest.fixture
def with_gpus(runtime, tmp_path):
    simulated = runtime.folder / "tests/simulated-gpu"
    if not (simulated / "ranklint-runtime-cuda").exists():
        pytest.skip("this build has no CUDA back end, so the simulated GPU is not built")
    for program in (
        *simulated.iterdir(),
        *runtime.folder.glob("ranklint-runtime-cpu"),
        *runtime.folder.glob("*-mpirun"),
    ):
        (tmp_path / program.name).symlink_to(program)
    return lambda count: {"RANKLINT_RUNTIME": str(tmp_path), "SIMULATED_GPUS": str(count)}


def test_with_a_gpu_cuda_is_chosen_and_verifies_every_rule_on_a_mesh(ranklint, with_gpus):
    done = ranklint("verify", "--mesh", "2x2", "--timeout", "3", env=with_gpus(2))
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("on 4 ranks as a 2 x 2 mesh with the cuda back end (simulated GPU)\n")


def test_a_failure_reaches_the_user(ranklint, with_gpus):
    done = ranklint("verify", "missing-set-epoch", env={**with_gpus(1), "SIMULATED_FAULT": "refused"})
    assert (done.returncode, done.stdout) == (2, "")
    assert "rank 0: ncclAllReduce: simulated error\n  NCCL's last error: the simulated fault" in done.stderr


def test_a_hang_leaves_no_rank_behind(ranklint, with_gpus, tmp_path):
    done = ranklint("verify", "rank-divergent-collective", "--timeout", "2", env=with_gpus(1))
    assert done.returncode == 0 and "hung" in done.stdout, done.stdout + done.stderr
    assert not [command for command in running_commands() if command.startswith(bytes(tmp_path))]


def test_with_no_gpu_the_cpu_is_chosen(ranklint, with_gpus):
    done = ranklint("verify", "missing-set-epoch", env=with_gpus(0))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "with the cpu back end" in done.stdout


def test_cuda_by_name_never_falls_back(ranklint, with_gpus):
    done = ranklint("verify", "--backend", "cuda", env=with_gpus(0))
    assert (done.returncode, done.stdout) == (2, "")
    assert "no usable GPU" in done.stderr
