"""The fixes of the fixtures. fixes.txt holds the lines that they must change."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parents[1] / "fixtures"
SECTIONS = [section.split("\n", 1) for section in ("\n" + (HERE / "fixes.txt").read_text()).split("\n## ")[1:]]


def contents(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def serious(report):
    return [finding for finding in report["findings"] if finding["severity"] != "advice"]


@pytest.mark.parametrize(("name", "changes"), SECTIONS, ids=[name for name, _ in SECTIONS])
def test_fix(ranklint, name, changes):
    situation = FIXTURES / name
    if situation.is_dir():
        shutil.copytree(situation, ranklint.folder, dirs_exist_ok=True)
    else:
        shutil.copy(situation, ranklint.folder)
    for path, text in contents(ranklint.folder).items():
        path.write_bytes(re.sub(rb" +(#|//) expect.*", b"", text))
    original = contents(ranklint.folder)

    diff = ranklint("check", "--diff", "--unsafe-fixes")
    changed = [line for line in diff.stdout.splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")]
    assert changed == changes.strip("\n").splitlines()
    assert diff.returncode == 1
    assert contents(ranklint.folder) == original

    report = ranklint.report("--fix", "--unsafe-fixes")
    assert (serious(report), report["skipped"]) == ([], [])
    fixed = contents(ranklint.folder)
    for path, text in fixed.items():
        if path.suffix == ".py":
            compile(text, path, "exec")
    assert ranklint("check", "--fix", "--unsafe-fixes", "--exit-non-zero-on-fix").returncode == 0
    assert contents(ranklint.folder) == fixed

    subprocess.run(
        ["patch", "-p1", "--reverse", "--quiet"], input=diff.stdout.encode(), cwd=ranklint.folder, check=True
    )
    assert contents(ranklint.folder) == original


def test_the_page_on_fixes_lists_every_rule_that_has_one():
    listed = re.findall(r"^\| `([a-z-]+)` \|", (HERE.parents[1] / "docs/fixes.md").read_text(), re.MULTILINE)
    drafted = [path.name.removesuffix(".fix.c") for path in (HERE.parents[1] / "rules").glob("*.fix.c")]
    assert sorted(listed) == sorted([*drafted, "unused-ignore"])
