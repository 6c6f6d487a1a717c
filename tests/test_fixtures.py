"""Each fixtures/RULE/SITUATION.py (or .c, .cpp, .cu), and each folder fixtures/RULE/SITUATION/, is checked on its own.

A comment on the line where a finding starts says what must be found there. Any other finding fails the test.

    # expect: RULE [error|warning|advice] ["words of the message"]

In C the comment starts with `//`.
"""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
SUFFIXES = (".py", ".c", ".cpp", ".cu", ".h")
SITUATIONS = sorted(
    path for path in FIXTURES.glob("*/*") if path.suffix in SUFFIXES or (path.is_dir() and path.name != "__pycache__")
)
MARK = re.compile(r"(?:#|//)\s*expect:")
EXPECTATION = re.compile(r'\s*([a-z][a-z-]*)(?:\s+(error|warning|advice))?(?:\s+"([^"]*)")?\s*(?:#.*)?')


class Expectation(NamedTuple):
    path: str
    line: int
    rule: str
    severity: str | None
    words: str | None

    def is_met_by(self, finding):
        return (
            (self.path, self.line, self.rule) == (finding["path"], finding["line"], finding["rule"])
            and self.severity in (None, finding["severity"])
            and (self.words or "") in finding["message"]
        )


def expectations_in(folder):
    for path in sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES):
        for number, line in enumerate(path.read_bytes().splitlines(), start=1):
            for text in MARK.split(line.decode(errors="replace"))[1:]:
                parts = EXPECTATION.fullmatch(text)
                assert parts, f"{path.name}:{number}: malformed expectation: {text}"
                yield Expectation(str(path.relative_to(folder)), number, *parts.groups())


def mismatches(ranklint):
    report = ranklint.report(".")
    findings = report["findings"]
    for expectation in expectations_in(ranklint.folder):
        finding = next(filter(expectation.is_met_by, findings), None)
        if finding:
            findings.remove(finding)
        else:
            yield f"missing: {expectation}"
    for finding in findings:
        yield "unexpected: {path}:{line}: {severity}[{rule}]: {message}".format(**finding)
    for skipped in report["skipped"]:
        yield "skipped: {path}: {reason}".format(**skipped)


@pytest.mark.parametrize("situation", SITUATIONS, ids=lambda path: str(path.relative_to(FIXTURES)))
def test_fixture(ranklint, situation):
    if situation.is_dir():
        shutil.copytree(situation, ranklint.folder, dirs_exist_ok=True)
    else:
        shutil.copy(situation, ranklint.folder)
    problems = list(mismatches(ranklint))
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize(
    ("comment", "kinds"),
    [
        ("# expect: missing-set-epoch warning", []),
        ("", ["unexpected"]),
        ("# expect: missing-set-epoch advice", ["missing", "unexpected"]),
        ('# expect: missing-set-epoch "no such words"', ["missing", "unexpected"]),
        ("# expect: missing-set-epoch  # expect: double-reduction", ["missing"]),
    ],
)
def test_expectations_are_enforced(ranklint, buggy, comment, kinds):
    ranklint.write({"train.py": buggy.replace("in loader:", f"in loader:  {comment}")})
    assert [problem.split(":")[0] for problem in mismatches(ranklint)] == kinds
