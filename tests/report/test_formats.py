import os
import re

import pytest


def test_full(ranklint, buggy, correct):
    ranklint.write({"train.py": buggy, "good.py": correct, "plain.py": ""})
    lines = ranklint("check").stdout.splitlines()
    assert lines[0].startswith("warning[missing-set-epoch]: ")
    assert lines[1].startswith("  --> train.py:13:")
    assert lines[2:4] == ["   |", "13 |         for x, y in loader:"]
    assert lines[4].index("^") == len("13 | ") + int(lines[1].split(":")[-1]) - 1
    assert any(line.startswith("note: train.py:10:") for line in lines)
    assert lines[-1] == "Found 1 warning. Saw 2 of 2 training programs whole."


def test_concise_and_quiet(ranklint, buggy):
    ranklint.write({"train.py": buggy, "binary.py": b"\0"})
    done = ranklint("check", "--output-format", "concise", "--quiet")
    assert re.fullmatch(r"train\.py:13:\d+: warning\[missing-set-epoch\]: .+\n", done.stdout)
    assert done.stderr == ""


def test_json_has_the_promised_fields(ranklint, buggy):
    ranklint.write({"train.py": buggy})
    report = ranklint.report()
    (finding,) = report.pop("findings")
    assert [" ".join(program) for program in report.pop("programs")] == ["path whole seen lost"]
    assert report == {"version": 1, "skipped": [], "elsewhere": [], "assumed": []}
    assert " ".join(finding) == "rule severity message path line column end_line end_column cell notes fix fingerprint"
    assert (finding["rule"], finding["severity"], finding["line"]) == ("missing-set-epoch", "warning", 13)
    assert (finding["end_line"], finding["end_column"]) > (finding["line"], finding["column"])
    assert finding["cell"] is None
    assert " ".join(finding["notes"][0]) == "message path line column cell"


def test_fingerprints_survive_moving_and_reformatting(ranklint, buggy):
    def fingerprints(text):
        ranklint.write({"train.py": text})
        return [finding["fingerprint"] for finding in ranklint.report()["findings"]]

    (original,) = fingerprints(buggy)
    assert fingerprints("\n\n" + buggy.replace("    ", "\t").replace("x, y in", "(x,y)  in")) == [original]
    assert len(set(fingerprints(buggy + buggy.replace("def train", "def tune")))) == 2


@pytest.mark.parametrize("output_format", ["full", "concise", "json"])
def test_users_text_stays_text(ranklint, buggy, output_format):
    name = os.fsdecode(b"a\x1b[2J\nforged%s\xff")
    comment = "  # \x1b]0;x\x07 \x9b \u202e"
    ranklint.write({f"{name}.py": buggy.replace("in loader:", f"in loader:{comment}"), f"{name}2.py": b"\0"})
    done = ranklint("check", "--output-format", output_format)
    output = done.stdout + done.stderr
    assert output.count("forged%s") >= 2
    assert not re.search("[\x1b\x07\x9b\u202e]|\nforged", output)


def test_json_keeps_an_odd_name(ranklint, buggy):
    ranklint.write({'é"\n.py': buggy})
    assert ranklint.flagged() == ['é"\n.py']
