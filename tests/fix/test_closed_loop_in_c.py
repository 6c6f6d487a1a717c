"""Each bug is put into a C trainer, found, repaired, and run before and after beside one rank with the whole batch."""

import math
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest

TRAINER = (Path(__file__).resolve().parents[2] / "fixtures/closed-loop/trainer.c").read_text()
BATCH, RATE, EPOCHS, HUNG_AFTER_SECONDS = 4, 0.02, 3, 3

REDUCTION = "MPI_Allreduce(local, total, FEATURES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);"
DIVISION = "      for (int j = 0; j < FEATURES; j++) total[j] /= ranks;\n"
REPORT = '      report("step", rank, model.weights);\n'


def first_step(run, oracle):
    return math.dist(run["start", 0][0], run["step", 0][0]) / math.dist(oracle["start", 0][0], oracle["step", 0][0])


def drift(run, _):
    return math.dist(run["step", 0][-1], run["step", 1][-1]) > 1e-3


def orders(run, _):
    return len(set(run["order", 0]))


def trains_frozen(run, _):
    return run["validation", 0][-1][2] > 0


def validation_moves_statistics(run, _):
    return run["validation", 0][-1][1] == 1


def leaves_the_oracle(run, oracle):
    return math.dist(run["step", 0][-1], oracle["step", 0][-1]) > 1e-3


def hangs(run, _):
    return not run["validation", 0]


class Bug(NamedTuple):
    rule: str
    edits: dict
    measure: object
    harm: object  # of the number of ranks
    mechanical: bool = True


BUGS = [
    Bug(
        "missing-global-average",
        {DIVISION: "", "base_rate * ranks": "base_rate * atof(argv[3])"},
        first_step,
        lambda w: w,
    ),
    Bug(
        "double-reduction",
        {"rate * total[j];": "rate * total[j] / ranks;", "base_rate * ranks": "base_rate * atof(argv[3])"},
        first_step,
        lambda w: 1 / w,
    ),
    Bug("unscaled-learning-rate", {"-= rate *": "-= base_rate *"}, first_step, lambda w: 1 / w, mechanical=False),
    Bug(
        "double-scaled-learning-rate", {"  fill_table();": "  rate *= ranks;\n  fill_table();"}, first_step, lambda w: w
    ),
    Bug("missing-set-epoch", {"SEED + epoch": "SEED"}, orders, lambda _: 1),
    Bug("train-in-eval-mode", {"    model.training = 1;\n": ""}, trains_frozen, lambda _: True),
    Bug(
        "eval-in-train-mode",
        {"    model.training = 0;\n": "", "    model.training = 1;\n": ""},
        validation_moves_statistics,
        lambda _: True,
        mechanical=False,
    ),
    Bug(
        "missing-initial-broadcast",
        {"  MPI_Bcast(model.weights, FEATURES, MPI_DOUBLE, 0, MPI_COMM_WORLD);\n": ""},
        drift,
        lambda _: True,
        mechanical=False,
    ),
    Bug(
        "rank-divergent-collective", {REDUCTION: f"if (rank == 0) {REDUCTION}"}, hangs, lambda _: True, mechanical=False
    ),
    Bug(
        "unawaited-collective",
        {
            REDUCTION: "MPI_Request request;\n      " + REDUCTION.replace("All", "Iall").replace(");", ", &request);"),
            REPORT: REPORT + "      MPI_Wait(&request, MPI_STATUS_IGNORE);\n",
        },
        leaves_the_oracle,
        lambda _: True,
    ),
]


def compiled(folder, name, text):
    (folder / f"{name}.c").write_text(text)
    subprocess.run(["mpicc", "-O1", "-o", name, f"{name}.c"], cwd=folder, check=True)
    return folder / name


def records(runtime, program, ranks, share=1, may_hang=False):
    """Runs `ranks` ranks that each do the work of `share`."""
    limit = ["timeout", HUNG_AFTER_SECONDS] if may_hang else []
    done = runtime.launch(ranks, *limit, program, BATCH * share, RATE * share, ranks)
    assert may_hang or done.returncode == 0, done.stderr
    found = defaultdict(list)
    for line in done.stdout.splitlines():
        name, rank, *values = line.split() or ["", ""]
        if name in ("start", "step", "order", "validation"):
            found[name, int(rank)].append(tuple(map(float, values)))
    return found


@pytest.fixture(scope="module")
def oracles(runtime, tmp_path_factory):
    program = compiled(tmp_path_factory.mktemp("oracle"), "oracle", TRAINER)
    return {ranks: records(runtime, program, 1, share=ranks) for ranks in (2, 4)}


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.rule)
def test_bug_does_its_harm_and_the_repair_matches_the_oracle(ranklint, runtime, oracles, tmp_path_factory, bug):
    buggy = TRAINER
    for old, new in bug.edits.items():
        assert buggy.count(old) == 1
        buggy = buggy.replace(old, new)
    ranklint.write({"trainer.c": buggy})
    assert [finding["rule"] for finding in ranklint.report(".")["findings"]] == [bug.rule]

    if not bug.mechanical:
        ranklint.write({"trainer.c": TRAINER})
    assert ranklint.report("--fix", "--unsafe-fixes")["findings"] == []

    folder = tmp_path_factory.mktemp("programs")
    before = compiled(folder, "before", buggy)
    after = compiled(folder, "after", (ranklint.folder / "trainer.c").read_text())
    for ranks, oracle in oracles.items():
        harmed = records(runtime, before, ranks, may_hang=bug.measure is hangs)
        assert bug.measure(harmed, oracle) == pytest.approx(bug.harm(ranks))
        repaired = records(runtime, after, ranks)
        assert bug.measure(repaired, oracle) == pytest.approx(
            bug.measure(defaultdict(list, oracle) | {("step", 1): oracle["step", 0]}, oracle)
        )
        for rank in range(ranks):
            assert repaired["step", rank][-1] == pytest.approx(oracle["step", 0][-1], abs=1e-12)
