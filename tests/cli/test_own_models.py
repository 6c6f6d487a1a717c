import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).resolve().parents[2] / "docs/models.md").read_text()
FILES = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))
STUB = FILES["stubs/clusterkit.py"]
BUGS = ["double-reduction", "rank-divergent-collective"]


def rules_found(ranklint, *flags):
    return [finding["rule"] for finding in ranklint.report(*flags)["findings"]]


def test_the_pages_example_is_found_only_with_its_stub(ranklint):
    ranklint.write(FILES)
    assert rules_found(ranklint) == rules_found(ranklint, "train.py") == BUGS
    assert rules_found(ranklint, "--isolated") == []


def test_one_file_can_be_named(ranklint):
    ranklint.write({**FILES, "ranklint.toml": 'model-paths = ["stubs/clusterkit.py"]'})
    assert rules_found(ranklint) == BUGS


def test_a_package_wins_over_the_librarys_source(ranklint):
    files = {**FILES, "clusterkit/__init__.py": "", "stubs/clusterkit/__init__.py": "from .ranks import *"}
    files["stubs/clusterkit/ranks.py"] = files.pop("stubs/clusterkit.py")
    ranklint.write(files)
    assert rules_found(ranklint) == BUGS


def test_importing_it_makes_a_file_worth_checking(ranklint):
    ranklint.write({**FILES, "train.py": "import clusterkit\nif clusterkit.is_leader():\n    clusterkit.average(1)\n"})
    assert rules_found(ranklint) == ["rank-divergent-collective"]


@pytest.mark.parametrize(
    ("stub", "cause"),
    [
        (STUB.replace("def size():", "def size(:"), "syntax error on line 15"),
        (STUB.replace("rl.agreed", "rl.agree"), "line 25: there is no intrinsic `rl.agree`"),
        (b"\0", "binary file"),
    ],
    ids=["syntax", "intrinsic", "binary"],
)
def test_a_bad_stub_is_named(ranklint, stub, cause):
    ranklint.write({**FILES, "stubs/clusterkit.py": stub})
    done = ranklint("check")
    assert done.returncode == 2
    assert f"stubs/clusterkit.py: {cause}" in done.stderr
