"""What was written for release 4116af6 keeps working. That release wrote the folder's baseline.json and report.json."""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).resolve().parent / "release_4116af6"


@pytest.fixture
def project(ranklint, buggy):
    shutil.copytree(STORED, ranklint.folder, dirs_exist_ok=True)
    ranklint.write({"third_party/a.py": buggy, "experiments/b.py": buggy})
    return ranklint


def test_its_settings_and_stub_give_its_findings_with_all_their_fields(project):
    project.write({"empty.json": '{"version": 1, "entries": []}'})
    old = json.loads((STORED / "report.json").read_text())
    new = project.report("--baseline=empty.json")
    rules = {finding["rule"] for finding in old["findings"]}
    kept = [finding for finding in new["findings"] if finding["rule"] in rules]
    assert len(old["findings"]) == 3 and set(old) <= set(new)
    for before, now in zip(old["findings"], kept, strict=True):
        assert set(before) <= set(now)
        same = ("rule", "severity", "path", "line", "column", "fingerprint")
        assert [before[key] for key in same] == [now[key] for key in same]


def test_its_baseline_covers_them(project):
    done = project("check")
    assert (done.returncode, done.stderr) == (0, "")
    assert "(3 known before)" in done.stdout
