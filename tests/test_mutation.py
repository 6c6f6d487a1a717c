"""scripts/mutate.py plants bugs in a copy of a project, and counts those that ranklint finds."""

import subprocess
import sys

import pytest

from conftest import BINARY, BUGGY, REPOSITORY

CORRECT = BUGGY.replace("        for x, y in", "        sampler.set_epoch(epoch)\n        for x, y in")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/train.py").write_text(CORRECT)
    return tmp_path / "project"


def mutate(*words):
    command = [sys.executable, "-B", REPOSITORY / "scripts/mutate.py", "--ranklint", BINARY, *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_each_planted_bug_is_counted_and_the_project_is_untouched(project):
    lines = mutate(f"demo={project}").stdout.splitlines()
    assert lines[:3] == [
        "demo\ttrain.py:13\tdrop set_epoch\tcaught",
        "demo\ttrain.py:15\tdrop zero_grad\tcaught",
        "demo\ttrain.py:17\textra division\tcaught",
    ]
    assert lines[-1].split() == ["3", "of", "3", "in", "all"]
    assert (project / "train.py").read_text() == CORRECT


def test_a_silent_analyzer_scores_nothing(project, tmp_path):
    silent = tmp_path / "silent"
    silent.write_text("#!/bin/sh\necho '{\"findings\": []}'\n")
    silent.chmod(0o755)
    assert mutate("--ranklint", silent, project).stdout.splitlines()[-1].split() == ["0", "of", "3", "in", "all"]


def test_a_harmless_mutant_is_left_out(project, tmp_path):
    (tmp_path / "harmless.tsv").write_text("repo\tplace\tkind\ndemo\ttrain.py:13\tdrop set_epoch\n")
    lines = mutate("--harmless", tmp_path / "harmless.tsv", f"demo={project}").stdout.splitlines()
    assert lines[0].endswith("\tharmless")
    assert lines[-1].split() == ["2", "of", "2", "in", "all"]


def test_a_missing_folder_is_named(tmp_path):
    done = mutate(tmp_path / "absent")
    assert done.returncode == 2
    assert "absent: no such folder" in done.stderr
