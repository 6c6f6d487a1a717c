"""scripts/accuracy.py recomputes the figures from tables of pinned commits and a folder of clones."""

import subprocess
import sys

import pytest
from repositories import commit, environment, git

from conftest import BINARY, BUGGY, REPOSITORY

CORRECT = BUGGY.replace("        for x, y in", "        sampler.set_epoch(epoch)\n        for x, y in")
RULE = "missing-set-epoch"


class Bench:
    """One clone, whose first commit has a bug in two scripts, and whose second repairs one of them."""

    def __init__(self, folder):
        self.folder = folder
        self.clone = folder / "clones/lab/net"
        self.clone.mkdir(parents=True)
        (self.clone / "train.py").write_text(BUGGY)
        (self.clone / "train_more.py").write_text(BUGGY)
        self.buggy = commit(self.clone)
        (self.clone / "train.py").write_text(CORRECT)
        self.repair = commit(self.clone)

    def table(self, name, *rows):
        (self.folder / f"{name}.tsv").write_text("".join("\t".join(row.split()) + "\n" for row in rows))

    def run(self, *words, clones="clones", ranklint=BINARY):
        script = REPOSITORY / "scripts/accuracy.py"
        command = [sys.executable, "-B", script, self.folder / clones, "--ranklint", ranklint, "--docs", self.folder]
        return subprocess.run([*command, *words], capture_output=True, encoding="utf-8", env=environment())

    def lines(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    bench.table(
        "unseen",
        "batch repo commit place rule verdict",
        f"1 lab/net {bench.buggy[:12]} train.py:13 {RULE} true",
        f"1 lab/net {bench.buggy[:12]} train.py:3 unsharded-data false",
        f"2 lab/absent {bench.buggy} train.py:13 {RULE} true",
        f"2 lab/net {'0' * 40} - - -",
    )
    bench.table(
        "repairs",
        "batch repo commit place rule first cause",
        f"1 lab/net {bench.repair} train.py {RULE} missed unseen",
        f"1 lab/net {bench.repair} train_more.py {RULE} missed outlives",
    )
    return bench


def test_the_recorded_result_stands_beside_that_of_this_build(bench):
    lines = bench.lines("--table", "unseen")
    still_given = "1 of 1 (100%) | 0 of 1 (0%)"
    whole = "2 of 2 (100%) | 2 of 2 (100%)"
    assert f"| 1 | 1 of 1 (100%) | 1 of 2 (50%) | {still_given} | 1 of 1 (100%) |  | 1 | {whole} |" in lines
    assert f"| lab/net | {RULE} | 1 | train_more.py:13 |" in lines


def test_rows_without_a_clone_or_a_commit_are_named_and_keep_their_recorded_result(bench):
    lines = bench.lines("--batch", "2")
    assert "| 2 | 0 of 2 (0%) | 1 of 1 (100%) |  |  |  |  |  |  |  |" in lines
    assert f"| lab/absent | {bench.buggy[:12]} | no clone |" in lines
    assert "| lab/net | 000000000000 | not in the clone |" in lines
    assert not any(line.startswith("| 1 |") for line in lines)


def test_a_finding_that_outlives_the_repair_is_a_miss(bench):
    lines = bench.lines("--table", "repairs")
    assert "| 1 | 0 of 2 (0%) | 1 of 2 (50%) |  |" in lines
    assert f"| lab/net | {bench.repair[:12]} | {RULE} | outlives |" in lines


def test_a_live_bug_needs_no_repair(bench):
    bench.table("known-bugs", "repo commit state place rule", f"lab/net {bench.repair} live train_more.py {RULE}")
    assert f"| {RULE} | 1 of 1 (100%) |  |" in bench.lines("--table", "known-bugs")


def test_bare_clones_give_the_same_figures(bench):
    git(bench.folder, "clone", "--bare", bench.clone, "bare/lab+net/repo")
    assert bench.lines("--batch", "1", clones="bare") == bench.lines("--batch", "1")


def test_bugs_are_planted_in_well_kept_code_and_the_clone_is_untouched(bench):
    bench.table("well-kept", "repo commit", f"lab/net {bench.repair}")
    bench.table("verdicts", "repo place rule verdict", f"lab/net train_more.py:13 {RULE} true")
    bench.table("harmless-mutants", "repo place kind why")
    lines = bench.lines("--table", "well-kept", "--planted")
    assert f"| {RULE} | 1 of 1 (100%) | 1 of 1 (100%) |  | 1 of 1 (100%) |  |  |" in lines
    assert "| drop set_epoch | 1 of 1 (100%) | 1 of 1 (100%) |" in lines
    assert git(bench.clone, "status", "--porcelain") == ""


def test_a_check_that_fails_fails_the_run(bench):
    broken = bench.folder / "broken"
    broken.write_text("#!/bin/sh\nexit 2\n")
    broken.chmod(0o755)
    done = bench.run("--batch", "1", ranklint=broken)
    assert done.returncode == 1
    assert "ranklint exited with 2" in done.stdout


@pytest.mark.parametrize(
    ("words", "clones", "message"),
    [(["--batch", "9"], "clones", "no such batch: 9"), ([], "none", "no such folder"), ([], "clones", "well-kept.tsv")],
)
def test_bad_arguments_are_refused(bench, words, clones, message):
    done = bench.run(*words, clones=clones)
    assert done.returncode == 2
    assert message in done.stderr


def test_the_tables_of_the_project_can_be_read(bench):
    (bench.folder / "empty").mkdir()
    assert "## Left out" in bench.lines("--docs", REPOSITORY / "docs", clones="empty")
