"""Each twins/RULE/SITUATION.diff is a whole project with a bug of that rule, and the lines that repair it.

A line `@@ PATH` begins a file. The lines with `-` are in the wrong project alone, and those with `+` in the right one.
"""

from pathlib import Path

import pytest

TWINS = sorted((Path(__file__).parent / "twins").glob("*/*.diff"))


def project_of(twin, left_out):
    files = {}
    for line in twin.read_text().splitlines():
        if line.startswith("@@ "):
            lines = files[line[3:]] = []
        elif not line.startswith(left_out):
            lines.append(line[1:] + "\n")
    return {path: "".join(lines) for path, lines in files.items()}


def findings_on(ranklint, project):
    ranklint.write(project)
    report = ranklint.report()
    assert report["skipped"] == []
    return report["findings"]


@pytest.mark.parametrize("twin", TWINS, ids=lambda twin: f"{twin.parent.name}/{twin.stem}")
def test_the_bug_is_found_and_its_repair_is_not(ranklint, twin):
    rule = twin.parent.name
    assert rule in {finding["rule"] for finding in findings_on(ranklint, project_of(twin, "+"))}
    left = findings_on(ranklint, project_of(twin, "-"))
    assert [finding for finding in left if finding["rule"] == rule or finding["severity"] != "advice"] == []
