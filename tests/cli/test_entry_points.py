"""Which files are run, and which get findings."""

import pytest

# The loop is harmless alone: only its caller shows that it repeats, and over what.
ENGINE = """\
import torch


def run_epoch(model, loader, optimizer):
    for x, y in loader:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
"""
DATA = """\
from torch.utils.data import DataLoader, DistributedSampler


def make_loader(dataset):
    return DataLoader(dataset, sampler=DistributedSampler(dataset))
"""
# It holds no trigger word.
SCRIPT = """\
from lib.api import make_loader, run_epoch
from unseen import dataset, model, optimizer


def main():
    loader = make_loader(dataset)
    for epoch in range(10):
        run_epoch(model, loader, optimizer)


"""
LIBRARY = {
    "lib/__init__.py": "",
    "lib/api.py": "from .data import make_loader\nfrom .engine import run_epoch\n",
    "lib/engine.py": ENGINE,
    "lib/data.py": DATA,
}


@pytest.mark.parametrize("start", ["if __name__ == '__main__':\n    main()\n", "main()\n"])
def test_a_script_that_only_imports_training_code_is_run(ranklint, start):
    ranklint.write(LIBRARY)
    assert ranklint.flagged() == []
    ranklint.write({"run.py": SCRIPT + start})
    assert ranklint.flagged() == ["lib/engine.py"]


@pytest.mark.parametrize(
    ("named", "expected"),
    [("lib/engine.py", ["lib/engine.py"]), ("lib/data.py", ["lib/engine.py"]), ("lib/api.py", [])],
    ids=["place", "note", "neither"],
)
def test_a_named_file_is_seen_from_the_scripts_that_import_it(ranklint, buggy, named, expected):
    ranklint.write({**LIBRARY, "run.py": SCRIPT + "main()\n", "unrelated.py": buggy, "broken.py": b"\0"})
    report = ranklint.report(named)
    assert [finding["path"] for finding in report["findings"]] == expected
    assert report["skipped"] == []


def test_importers_see_the_text_from_standard_input(ranklint):
    ranklint.write({**LIBRARY, "run.py": SCRIPT + "main()\n"})
    report = ranklint.report("--stdin-filename", "lib/engine.py", stdin="\n\n" + ENGINE)
    assert [finding["line"] for finding in report["findings"]] == [7]


def test_a_place_is_reported_once(ranklint):
    ranklint.write({**LIBRARY, "a.py": SCRIPT + "main()\n", "b.py": SCRIPT + "main()\n"})
    assert ranklint.flagged(".", "lib", "lib/engine.py") == ["lib/engine.py"]


def test_the_output_does_not_depend_on_threads(ranklint, buggy):
    ranklint.write({f"t{number:02}.py": "\n" * (number * 7 % 11) + buggy for number in range(30)})
    alone, crowded = (ranklint.report(env={"RANKLINT_THREADS": count}) for count in ("1", "8"))
    assert alone == crowded
    assert [finding["path"] for finding in alone["findings"]] == [f"t{number:02}.py" for number in range(30)]
