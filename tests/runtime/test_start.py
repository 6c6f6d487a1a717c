"""How the CUDA back end starts, fails and ends without MPI, on the simulated GPU."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

SHORT = ["--epochs", "1", "--samples", "48"]
HANG_SECONDS = 120


def torchrun(rank, size, per_machine=None):
    per_machine = per_machine or size
    return {
        "RANK": rank,
        "LOCAL_RANK": rank % per_machine,
        "WORLD_SIZE": size,
        "LOCAL_WORLD_SIZE": per_machine,
        "MASTER_PORT": 29500,
        "TORCHELASTIC_RUN_ID": "a/b",
    }


def by_hand(rank, size):
    return {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": size}


def srun(rank, size):
    step = {"SLURM_STEP_NUM_TASKS": size, "SLURM_STEP_NUM_NODES": 1, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0}
    return {"SLURM_PROCID": rank, "SLURM_LOCALID": rank, **step}


def torchrun_under_srun(rank, size):
    return {**srun(0, 1), **torchrun(rank, size)}


def mpich(rank, size):
    return {"PMI_RANK": rank, "MPI_LOCALRANKID": rank, "PMI_SIZE": size, "MPI_LOCALNRANKS": size}


@pytest.fixture
def start(simulated, tmp_path):
    """Starts one process with only these variables."""
    started = []

    def run(variables, *command):
        environment = {"TMPDIR": tmp_path, "PATH": os.environ["PATH"], "SIMULATED_LOG": 1, **variables}
        started.append(
            subprocess.Popen(
                command or [simulated.trainer, *SHORT],
                env={name: str(value) for name, value in environment.items()},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def finish(process):
    output, errors = process.communicate(timeout=HANG_SECONDS)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def wait_until(condition):
    end = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


def weights(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])["parameters"]


def is_alive(number):
    try:
        return bool(Path(f"/proc/{number}/cmdline").read_bytes())
    except OSError:
        return False


@pytest.fixture(scope="module")
def expected(runtime):
    return pytest.approx(runtime.train(2, " ".join(SHORT))[-1]["parameters"], abs=1e-5)


@pytest.mark.parametrize("launcher", [torchrun, by_hand, srun, torchrun_under_srun, mpich])
def test_ranks_meet_by_a_launchers_variables_on_loopback(start, expected, tmp_path, launcher):
    settings = {"NCCL_SOCKET_IFNAME": "eth0", "SIMULATED_GPUS": 2}
    second, first = map(finish, [start({**launcher(rank, 2), **settings}) for rank in (1, 0)])
    assert weights(first) == expected
    assert (second.returncode, second.stdout, second.stderr) == (0, "", "joins: rank 1 of 2, GPU 1, interface 'lo'\n")
    assert not list(tmp_path.iterdir())


def test_the_simulated_trainer_links_no_mpi(simulated):
    assert "libmpi" not in subprocess.check_output(["ldd", simulated.trainer], text=True)


@pytest.mark.parametrize("program", ["ranklint-runtime-cuda", "with-mpi"])
def test_mpirun_starts_it_with_or_without_mpi_built_in(runtime, simulated, start, expected, program):
    mpirun = runtime.folder / "ranklint-mpirun"
    if not mpirun.exists():
        pytest.skip("this build has no MPI")
    done = finish(start(by_hand(0, 5), mpirun, "2", simulated.folder / program, *SHORT))
    assert weights(done) == expected
    assert "joins: rank 1 of 2, GPU 0, interface 'lo'" in done.stderr


def test_with_mpi_built_in_the_variables_still_start_it(simulated, expected):
    program = simulated.folder / "with-mpi"
    if not program.exists():
        pytest.skip("this build has no MPI")
    assert weights(simulated.launch(2, program, *SHORT)) == expected


@pytest.mark.parametrize("variables", [{}, {"SLURM_PROCID": 0, "SLURM_LOCALID": 0, "SLURM_NTASKS": 8}])
def test_with_no_launcher_there_is_one_rank(start, variables):
    done = finish(start(variables))
    assert (done.returncode, json.loads(done.stdout.splitlines()[0])["ranks"]) == (0, 1)


def test_several_machines_keep_their_interface_and_share_the_named_file(start, expected, tmp_path):
    settings = {"NCCL_SOCKET_IFNAME": "eth0", "RANKLINT_ID_FILE": tmp_path / "id"}
    # The stand-in knows machines only by this name.
    ranks = [start({**torchrun(rank, 2, per_machine=1), **settings, "NCCL_HOSTID": rank}) for rank in (0, 1)]
    first, second = map(finish, ranks)
    assert weights(first) == expected
    assert second.stderr == "joins: rank 1 of 2, GPU 0, interface 'eth0'\n"


def test_a_killed_jobs_id_is_not_used_and_a_living_jobs_is_not_replaced(start, expected, tmp_path):
    killed = start(torchrun(0, 2))
    wait_until(lambda: list(tmp_path.glob("*.id")))
    rival = finish(start(torchrun(0, 2)))
    assert rival.returncode == 2 and "another job is starting" in rival.stderr
    killed.kill()
    killed.wait()

    alone = finish(start({**torchrun(1, 2), "RANKLINT_START_TIMEOUT": 1}))
    assert alone.returncode == 2 and "rank 1: the 2 ranks did not meet within 1 s" in alone.stderr
    _, first = map(finish, [start(torchrun(rank, 2)) for rank in (1, 0)])
    assert weights(first) == expected


def test_rank_0_gives_up_on_a_missing_rank(start, tmp_path):
    done = finish(start({**torchrun(0, 2), "RANKLINT_START_TIMEOUT": 1}))
    assert done.returncode == 2 and "rank 0: the 2 ranks did not meet" in done.stderr
    assert not list(tmp_path.iterdir())


def test_another_file_is_not_overwritten(start, tmp_path):
    (tmp_path / "notes").write_text("mine")
    done = finish(start({**by_hand(0, 2), "RANKLINT_ID_FILE": tmp_path / "notes"}))
    assert done.returncode == 2 and "holds no id of NCCL" in done.stderr
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"RANK": 0, "WORLD_SIZE": 2}, "LOCAL_RANK is not set"),
        (by_hand(2, 2), 'RANK must be a whole number from 0 to 1, not "2"'),
        (by_hand(0, "two"), "WORLD_SIZE must be a whole number"),
        ({**by_hand(1, 2), "LOCAL_RANK": 0}, "a job on several needs LOCAL_WORLD_SIZE"),
        (torchrun(0, 4, per_machine=2), "several machines needs RANKLINT_ID_FILE"),
        ({**srun(0, 4), "SLURM_STEP_NUM_NODES": 2}, "several machines needs RANKLINT_ID_FILE"),
        ({**by_hand(0, 2), "RANKLINT_ID_FILE": "/none/id"}, "cannot write NCCL's id file /none/id: No such file"),
        ({"PMIX_RANK": 0}, "this launcher's variables are unknown"),
    ],
)
def test_bad_variables(start, variables, cause):
    done = finish(start(variables))
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_refused_call_names_the_rank_the_call_and_nccls_last_error(simulated):
    done = simulated.launch(3, simulated.trainer, SIMULATED_FAULT="refused")
    assert done.returncode == 2
    assert "rank 2: ncclAllReduce: simulated error\nNCCL's last error: the simulated fault\n" in done.stderr


def test_a_rank_whose_peer_dies_says_so_and_ends(start, simulated):
    ranks = [start({**by_hand(rank, 2), "SIMULATED_FAULT": "dies"}, simulated.trainer) for rank in (0, 1)]
    survivor = finish(ranks[0])
    assert survivor.returncode == 2
    assert "rank 0: ncclAllReduce: remote process exited\nNCCL's last error: connection closed" in survivor.stderr


@pytest.mark.parametrize(
    ("last_rank", "code", "cause"),
    [("exit 7", 7, "rank 2 ended with exit code 7"), ("kill -USR1 $$", 138, "rank 2 was ended by signal 10")],
)
def test_the_launcher_ends_all_ranks_when_one_fails(simulated, last_rank, code, cause):
    done = simulated.launch(3, "sh", "-c", f"[ $RANK = 2 ] && {last_rank}; sleep 1000")
    assert (done.returncode, done.stderr.count("\n")) == (code, 1)
    assert cause in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_a_stopped_launcher_leaves_no_process(simulated, start, stop):
    # A launcher that may still act also ends what its ranks have started.
    rank = "echo $$; exec sleep 1000" if stop == signal.SIGKILL else "sleep 1000 & echo $!; wait"
    launcher = start({}, simulated.launcher, "2", "sh", "-c", rank)
    numbers = [int(launcher.stdout.readline()) for _ in range(2)]
    wait_until(lambda: all(map(is_alive, numbers)))
    launcher.send_signal(stop)
    assert finish(launcher).returncode in (128 + stop, -signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, numbers)))


@pytest.mark.parametrize(("words", "code", "cause"), [("0 true", 2, "Usage:"), ("1 ./none", 127, "cannot run ./none")])
def test_bad_launch(simulated, words, code, cause):
    done = simulated.launch(*words.split())
    assert done.returncode == code and cause in done.stderr
