"""Each program in fixtures/gpu measures a bug that needs CUDA or NCCL, on two ranks, before and after its repair."""

import json
import sys
from pathlib import Path

import pytest
from pytest import approx

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parent.parent / "fixtures/gpu"
WRAP, CONVERT = "nn.parallel.DistributedDataParallel", "nn.SyncBatchNorm.convert_sync_batchnorm"
SAME = approx(0, abs=1e-5)
HALF_PRECISION = 0.01

# The text that a repair replaces and its replacement, or nothing for ranklint's own fix; the results before and after.
HARMS = {
    "local_statistics": ((f"{WRAP}(net)", f"{WRAP}({CONVERT}(net))"), approx(1.3, abs=0.1), SAME),
    "converted_late": ((f"{WRAP}(net)\nmodel = {CONVERT}(model)", f"{WRAP}({CONVERT}(net))"), SAME, SAME),
    "clipped_while_scaled": (None, approx(2**-16, HALF_PRECISION), approx(1, HALF_PRECISION)),
    "plain_step": (None, approx(2**16, HALF_PRECISION), approx(1, HALF_PRECISION)),
    "plain_scaler_on_shards": (('torch.amp.GradScaler("cuda")', "sharded_grad_scaler.ShardedGradScaler()"), 2, 1),
    "read_before_the_wait": (("result =", "work.wait()\nresult ="), 1, 2),
    # The rule is silent behind a blocking collective, so that must do for a wait.
    "read_before_the_wait.by_another_call": (("result =", "dist.all_reduce(torch.ones(1).cuda())\nresult ="), 1, 2),
}


@pytest.fixture
def programs(ranklint):
    """The paths of each bug and its repair. ranklint flags the bugs alone."""
    paths = {}
    for name, (edit, *_) in HARMS.items():
        lines = (PROGRAMS / f"{name.partition('.')[0]}.py").read_text().split("\n")
        bug = "\n".join(line.split("  # expect:")[0] for line in lines)
        ranklint.write({f"{name}/bug.py": bug, f"{name}/repair.py": bug.replace(*edit) if edit else bug})
        if not edit:
            ranklint("check", "--fix", f"{name}/repair.py")
        paths[name] = [str(ranklint.folder / name / file) for file in ("bug.py", "repair.py")]
    assert sorted(ranklint.flagged(".")) == sorted(f"{name}/bug.py" for name in HARMS)
    return paths


def test_each_program_is_flagged_and_its_repair_is_not(programs):
    assert {name.partition(".")[0] for name in programs} == {path.stem for path in PROGRAMS.glob("*.py")}


def test_each_bug_does_its_harm_and_its_repair_does_not(runtime, programs, request):
    if runtime.backend != "cuda":
        pytest.skip("it needs a GPU; `make gpu-test` runs it")
    request.getfixturevalue("pytorch")  # which skips where there is none
    paths = [path for pair in programs.values() for path in pair]
    done = runtime.launch(2, sys.executable, HERE / "run_with_nccl.py", *paths)
    assert done.returncode == 0, done.stderr
    results = json.loads(next(line for line in done.stdout.splitlines() if line.startswith("{")))
    measured = {name: (results[bug], results[repair]) for name, (bug, repair) in programs.items()}
    for name, (bug, repaired) in measured.items():
        print(f"{name}: {bug:.5g} before the repair, {repaired:.5g} after it")
    assert measured == {name: (before, after) for name, (_, before, after) in HARMS.items()}
