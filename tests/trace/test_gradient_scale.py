"""The first line of each program in fixtures/ledger says what `ranklint trace` must give as its gradient's scale."""

import re
from pathlib import Path

import pytest

PROGRAMS = sorted((Path(__file__).resolve().parents[2] / "fixtures/ledger").glob("*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_scale(ranklint, program):
    source = program.read_text()
    ranklint.write({"train.py": source})
    stated = re.findall(r"^  (.*) in the step at ", ranklint("trace", "train.py").stdout, re.MULTILINE)
    assert stated == [source.splitlines()[0].removeprefix("# scale: ")]
