import json
import re

import pytest
from repositories import HARMLESS_HELPER, SHUFFLING_HELPER, TRAINER, commit, git


@pytest.fixture
def branch(ranklint, buggy):
    """A branch off a main that has one old finding."""
    ranklint.write({"old.py": buggy, "app/train.py": TRAINER, "app/data.py": HARMLESS_HELPER})
    commit(ranklint.folder)
    git(ranklint.folder, "switch", "--create", "feature")
    return ranklint.folder


def test_new_finding_in_a_file_that_the_branch_left_alone(ranklint, branch):
    assert ranklint("check", "--since", "main").stdout.startswith("No new findings (1 known before).")
    ranklint.write({"app/data.py": SHUFFLING_HELPER})
    assert ranklint.flagged("--since", "main") == ["app/train.py"]
    commit(branch)
    assert ranklint.flagged("--since", "main", "data.py", cwd="app") == ["train.py"]
    assert ranklint("check", "--since", "main").returncode == 1
    assert ranklint.flagged("--since", "HEAD") == []


def test_moved_lines_and_renamed_files_are_not_new(ranklint, branch, buggy):
    (branch / "old.py").unlink()
    ranklint.write({"moved/new.py": "\n\n" + buggy.replace("x, y in", "(x,y) in")})
    assert ranklint.flagged("--since", "main") == []
    assert ranklint.flagged("--since", "main", "moved/new.py") == []


def test_a_copy_is_new(ranklint, branch, buggy):
    ranklint.write({"copy.py": buggy, "old.py": buggy.replace("def train", "def tune") + buggy})
    found = ranklint.report("--since", "main")["findings"]
    assert [(finding["path"], finding["line"]) for finding in found] == [("copy.py", 13), ("old.py", 13)]
    assert ranklint.flagged("--since", "main", "copy.py") == ["copy.py"]


def test_what_main_fixed_later_is_not_the_branchs_doing(ranklint, branch, correct):
    git(branch, "switch", "main")
    ranklint.write({"old.py": correct})
    commit(branch)
    git(branch, "switch", "feature")
    assert ranklint.flagged("--since", "main") == []


def test_only_new_findings_are_fixed(ranklint, branch, buggy, correct):
    ranklint.write({"new.py": buggy})
    assert ranklint("check", "--since", "main", "--fix").returncode == 0
    assert [(branch / name).read_text() for name in ("old.py", "new.py")] == [buggy, correct]


def test_notebooks_links_submodules_and_odd_names_are_compared(ranklint, branch, buggy, tmp_path_factory):
    cells = [{"cell_type": "code", "source": buggy}]
    ranklint.write({"a.ipynb": json.dumps({"cells": cells}), 'é "\n.py': buggy, "inner/a.py": buggy, "script": buggy})
    (branch / "link.py").symlink_to("old.py")
    commit(branch / "inner")
    commit(branch)
    scratch = tmp_path_factory.mktemp("scratch")
    assert len(ranklint.flagged(".", "script")) == 6
    assert ranklint.flagged("--since", "HEAD", ".", "script", env={"TMPDIR": str(scratch)}) == []
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("clone_flags", [[], ["--no-single-branch"]], ids=["without main", "with main"])
def test_shallow_clone_is_told_what_to_fetch(ranklint, branch, buggy, tmp_path_factory, clone_flags):
    ranklint.write({"new.py": buggy})
    commit(branch)
    clone = tmp_path_factory.mktemp("clone")
    git(clone, "clone", "--depth", "1", *clone_flags, branch.as_uri(), ".")
    done = ranklint("check", "--since", "origin/main", cwd=clone)
    assert done.returncode == 2
    assert "shallow clone" in done.stderr and "fetch-depth: 0" in done.stderr
    git(clone, *re.search("`git (.*?)`", done.stderr)[1].split())
    assert ranklint.flagged("--since", "origin/main", cwd=clone) == ["new.py"]


def test_partial_clone_is_told_what_to_fetch(ranklint, branch, tmp_path_factory):
    ranklint.write({"app/data.py": SHUFFLING_HELPER})
    commit(branch)
    git(branch, "config", "uploadpack.allowFilter", "true")
    clone = tmp_path_factory.mktemp("clone")
    git(clone, "clone", "--filter=blob:none", branch.as_uri(), ".")
    done = ranklint("check", "--since", "origin/main", cwd=clone)
    assert done.returncode == 2
    git(clone, *re.search("`git (.*?)`", done.stderr)[1].split())
    assert ranklint.flagged("--since", "origin/main", cwd=clone) == ["app/train.py"]


@pytest.mark.parametrize(
    ("ref", "variables", "complaint"),
    [
        ("absent", {}, "this clone has no such revision; run `git fetch origin absent:absent`"),
        ("--output=x", {}, "that is not the name of a branch, a tag or a commit"),
        ("main", {"PATH": "/no/such/folder"}, "cannot run git: no such file or directory"),
    ],
)
def test_trouble_is_explained(ranklint, branch, ref, variables, complaint):
    done = ranklint("check", f"--since={ref}", env=variables)
    assert (done.returncode, done.stderr) == (2, f"ranklint: --since {ref}: {complaint}\n")


def test_outside_a_repository(ranklint):
    (ranklint.folder / ".git").rmdir()
    done = ranklint("check", "--since", "main")
    assert (done.returncode, done.stderr) == (2, "ranklint: --since main: the paths are not in one Git repository\n")


def test_nothing_of_the_repository_runs(ranklint, branch):
    ranklint.write({".gitattributes": "* filter=spy diff=spy\n", ".git/spy": f"#!/bin/sh\ntouch {branch}/ran\ncat\n"})
    commit(branch)
    spy = branch / ".git/spy"
    spy.chmod(0o755)
    for key in ("core.fsmonitor", "core.pager", "filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv"):
        git(branch, "config", key, str(spy))
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        (branch / ".git/hooks" / hook).symlink_to(spy)
    ranklint.write({"app/data.py": SHUFFLING_HELPER})
    assert ranklint.flagged("--since", "HEAD") == ["app/train.py"]
    assert not (branch / "ran").exists()


def test_before_the_first_commit(ranklint):
    git(ranklint.folder, "init")
    assert ranklint("check", "--since", "HEAD").stderr == "ranklint: --since HEAD: nothing has been committed yet\n"
