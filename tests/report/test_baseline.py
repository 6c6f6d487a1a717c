import json
from pathlib import Path

import pytest

VERSION_1 = Path(__file__).with_name("baseline_version_1.json")


@pytest.fixture
def recorded(ranklint, buggy):
    ranklint.write({"src/train.py": buggy})
    done = ranklint("check", "--write-baseline", "known.json")
    assert (done.returncode, done.stderr) == (0, "Recorded 1 finding in known.json.\n")
    return ranklint.folder / "known.json"


def listed(path):
    return [entry["path"] for entry in json.loads(path.read_text())["entries"]]


def test_version_1_stays_as_it_is(ranklint, recorded):
    assert recorded.read_text() == VERSION_1.read_text()
    done = ranklint("check", "--baseline", "known.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("No new findings (1 known before).")


def test_moved_and_reformatted_code_stays_known_from_any_folder(ranklint, recorded, buggy):
    ranklint.write({"src/train.py": "\n\n" + buggy.replace("x, y in", "(x,y)  in").replace("def train", "def fit")})
    assert ranklint.flagged("--baseline", "../known.json", cwd="src") == []
    ranklint.write({"ranklint.toml": 'baseline = "known.json"'})
    assert ranklint.flagged(cwd="src") == []


def test_the_new_twin_is_the_one_that_is_reported(ranklint, recorded, buggy):
    ranklint.write({"src/train.py": buggy.replace("def train", "def tune") + buggy})
    assert ranklint.report("--baseline", "known.json")["findings"] == ranklint.report()["findings"][:1]


def test_known_findings_are_not_fixed(ranklint, recorded, buggy, correct):
    ranklint.write({"new.py": buggy})
    assert ranklint("check", "--fix", "--baseline", "known.json").returncode == 0
    assert [(ranklint.folder / name).read_text() for name in ("src/train.py", "new.py")] == [buggy, correct]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_stale_entry_is_named_and_dropped(ranklint, recorded, correct, is_deleted):
    ranklint.write({"src/train.py": correct})
    if is_deleted:
        (ranklint.folder / "src/train.py").unlink()
    done = ranklint("check", "--baseline", "known.json")
    assert done.returncode == 0
    assert done.stderr.startswith("src/train.py: stale baseline entry: missing-set-epoch in train: ")
    ranklint("check", "--write-baseline", "known.json")
    assert listed(recorded) == []


@pytest.mark.parametrize("words", [["other.py"], ["--exclude", "src"], ["--ignore", "missing-set-epoch"]])
def test_entry_that_was_not_looked_for_is_kept(ranklint, recorded, words):
    ranklint.write({"other.py": ""})
    assert ranklint("check", "--baseline", "known.json", *words).stderr == ""
    ranklint("check", "--write-baseline", "known.json", *words)
    assert listed(recorded) == ["src/train.py"]


def test_entry_of_an_unreadable_file_is_not_stale(ranklint, recorded):
    ranklint.write({"src/train.py": b"\0"})
    assert "stale" not in ranklint("check", "--baseline", "known.json").stderr


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("import torch", "not a baseline: line 1: "),
        ('{"version": 1, "findings": []}', 'not a baseline: it needs "version" and "entries"'),
        ('{"version": 2}', "this baseline has version 2, which needs a newer ranklint"),
        ('{"version": 1, "entries": [{"rule": "x"}]}', 'entry 1 lacks "path", "rule" or "hash"'),
    ],
)
def test_other_file_is_refused_and_left_whole(ranklint, text, complaint):
    ranklint.write({"b.json": text})
    for flag in ("--baseline", "--write-baseline"):
        done = ranklint("check", flag, "b.json")
        assert done.returncode == 2
        assert done.stderr.startswith("ranklint: b.json: ") and complaint in done.stderr
    assert (ranklint.folder / "b.json").read_text() == text


def test_missing_baseline(ranklint):
    assert ranklint("check", "--baseline", "b.json").stderr == "ranklint: b.json: no such file or directory\n"


def test_an_entry_covers_the_finding_that_its_place_is_merged_into(ranklint):
    script = "import torch\nimport torch.distributed as dist\ndist.init_process_group()\nif dist.get_rank() == 0:\n"
    ranklint.write({"train.py": script + "    dist.all_reduce(torch.ones(1))\n"})
    assert ranklint("check", "--write-baseline", "known.json").returncode == 0
    ranklint.write({"train.py": script + "    dist.barrier()\n    dist.all_reduce(torch.ones(1))\n"})
    assert "this has the same cause" in ranklint("check").stdout
    done = ranklint("check", "--baseline", "known.json")
    assert (done.returncode, done.stderr) == (0, "")
