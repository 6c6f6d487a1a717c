"""Where a fix puts the import that it needs."""

import pytest

ENDLESS = """\
def forever(loader):
    while True:
        yield from loader
"""
FUTURE = "from __future__ import absolute_import\n"
HEADS = {
    "first import": ("import os\n", "import sys\n"),
    "future imports": (FUTURE + "from __future__ import division\n", ""),
    "future import in brackets": (FUTURE + "from __future__ import (\n    division,\n)\n", ""),
    "docstring": ('"""To use it:\n\nimport itertools\nfrom data import forever\n"""\nimport os\n', ""),
    "continued line": ("from os import path, \\\n    sep\n", ""),
}


@pytest.mark.parametrize(("before", "after"), HEADS.values(), ids=HEADS)
def test_import_stands_where_python_runs_it(ranklint, buggy, before, after):
    program = "from data import forever\n" + buggy.replace("in loader:", "in forever(loader):")
    ranklint.write(
        {"train.py": program.replace("for epoch in range(10)", "if rate"), "data.py": before + after + ENDLESS}
    )
    assert ranklint("check", "--fix", "--unsafe-fixes").returncode == 0
    fixed = (ranklint.folder / "data.py").read_text()
    assert fixed.startswith(f"{before}import itertools\n{after}def forever")
    compile(fixed, "data.py", "exec")
