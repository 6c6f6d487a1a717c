"""A script is run for a named file only if it can come to that file's code. No finding may be lost by that."""

import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
FOLDERS = sorted(path for path in FIXTURES.glob("*/*") if len(list(path.rglob("*.py"))) > 1)

# The finding of the script has a note here.
DATA = """\
from torch.utils.data import DataLoader, DistributedSampler


def make(dataset):
    return DataLoader(dataset, sampler=DistributedSampler(dataset))
"""
# `--verbose` tells of the endless call whenever the script is run.
SCRIPT = """\
import torch
from unseen import dataset, model, optimizer
{imports}


def forever():
    forever()
    torch.distributed.barrier()


def main():
    forever()
    loader = {loader}
    for epoch in range(10):
        for x, y in loader:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(x), y).backward()
            optimizer.step()


main()
"""
PACKAGE = {
    "pkg/__init__.py": "from .data import make\nfrom .other import helper\nfrom . import data, other\n",
    "pkg/data.py": DATA,
    "pkg/other.py": "def helper(dataset):\n    return dataset\n",
}


def paths_of(finding):
    return {place["path"] for place in (finding, *finding["notes"])}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: str(path.relative_to(FIXTURES)))
def test_each_file_of_a_finding_shows_it_when_named(ranklint, folder):
    shutil.copytree(folder, ranklint.folder, dirs_exist_ok=True)
    findings = ranklint.report(".")["findings"]
    for path in sorted({path for finding in findings for path in paths_of(finding)}):
        named = ranklint.report(path)["findings"]
        assert [finding for finding in findings if path in paths_of(finding) and finding not in named] == [], path


@pytest.mark.parametrize(
    ("imports", "loader"),
    [
        ("from pkg import make as build", "build(dataset)"),
        ("from pkg import *", "make(dataset)"),
        ("import pkg", "pkg.make(dataset)"),
        ("import pkg", "pkg.data.make(dataset)"),
        ("import pkg.other", "pkg.data.make(dataset)"),
        ("import pkg.data as source", "source.make(dataset)"),
        ("import pkg", "(pkg\n        .make(dataset))"),
        ("import pkg", "getattr(pkg, 'ma' + 'ke')(dataset)"),
        ("from pkg import data", "(lambda module: module.make(dataset))(data)"),
        ("try:\n    from pkg import make\nexcept ImportError:\n    raise", "make(dataset)"),
        ("def late():\n    from pkg import make\n    return make", "late()(dataset)"),
    ],
)
def test_ways_from_the_script(ranklint, imports, loader):
    ranklint.write({**PACKAGE, "train.py": SCRIPT.format(imports=imports, loader=loader)})
    assert ranklint.flagged(".") == ranklint.flagged("pkg/data.py") == ["train.py"]


@pytest.mark.parametrize(
    "middle",
    [
        "from .data import make as build",
        "from .data import *\nbuild = make",
        "from .data import *\nmake = build = make",
        "from .data import make\nfirst, build = None, make",
        "from .data import make\nif unknown:\n    build = make\nelse:\n    build = make",
        "from .data import make\nmatch make:\n    case build:\n        pass",
        "from .data import make\nmatch [make][0]:\n    case build:\n        pass",
        "from .data import make\nTABLE = {}\nTABLE['a'] = make\ndef build(x):\n    return TABLE['a'](x)",
        "from .data import make\nALL = []\nALL.append(make)\ndef build(x):\n    return ALL[0](x)",
        "from .data import make\ndef build(x, maker=make):\n    return maker(x)",
        "from .data import make\ndef swap(f):\n    return make\n@swap\ndef build(x):\n    pass",
        "from .data import make\nclass A:\n    f = staticmethod(make)\nclass B(A):\n    pass\nbuild = B.f",
        "from .data import make\ndef build(x):\n    f'''\"#{(y := make(x))}'''\n    return y",
        "def build(x):\n    if x is not build: pass\n    from .data import make\n    return make(x)",
    ],
)
def test_ways_through_a_module(ranklint, middle):
    script = SCRIPT.format(imports="from pkg.middle import build", loader="build(dataset)")
    ranklint.write({**PACKAGE, "pkg/middle.py": middle + "\n", "train.py": script})
    assert ranklint.flagged(".") == ranklint.flagged("pkg/data.py") == ["train.py"]


@pytest.mark.parametrize(
    ("imports", "loader", "named", "runs"),
    [
        ("from pkg import make", "make(dataset)", "pkg/data.py", True),
        ("from pkg import make", "make(dataset)", "pkg/other.py", False),
        ("from pkg import make", "make(dataset)", "pkg/__init__.py", False),
        ("import pkg", "pkg.helper(dataset)  # or pkg.make", "pkg/data.py", False),
        ("from pkg import *", "helper('make')", "pkg/data.py", False),
    ],
)
def test_a_script_that_cannot_come_to_the_file_is_not_run(ranklint, imports, loader, named, runs):
    ranklint.write({**PACKAGE, "train.py": SCRIPT.format(imports=imports, loader=loader)})
    done = ranklint("check", "--verbose", named)
    assert ("it calls itself" in done.stdout + done.stderr) == runs


def test_a_script_never_comes_to_the_source_of_a_modelled_framework(ranklint):
    script = SCRIPT.format(imports="import accelerate", loader="accelerate.make(dataset)")
    ranklint.write({"accelerate/__init__.py": DATA, "train.py": script})
    done = ranklint("check", "--verbose", "accelerate/__init__.py")
    assert "it calls itself" not in done.stdout + done.stderr
