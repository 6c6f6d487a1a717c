import re
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]


def test_version(ranklint):
    assert re.fullmatch(r"ranklint \d+\.\d+\.\d+\n", ranklint("--version").stdout)


def test_help_names_the_commands(ranklint):
    done = ranklint("--help")
    assert done.returncode == 0
    assert all(f"  {command} " in done.stdout for command in ("check", "rule", "trace"))
    assert (ranklint().returncode, ranklint().stderr) == (2, done.stdout)
    assert ranklint("help", "check").stdout == ranklint("check", "-h").stdout


def test_every_flag_is_documented(ranklint):
    flags = set(re.findall(r"--[a-z-]+", ranklint("check", "--help").stdout))
    assert "--select" in flags
    assert flags <= set(re.findall(r"--[a-z-]+", (REPOSITORY / "docs/command-line.md").read_text()))


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("chekc", 'did you mean "check"?'),
        ("train.py", 'did you mean "check train.py"?'),
        ("--verison", 'did you mean "--version"?'),
        ("check --selct x", 'did you mean "--select"?'),
        ("check --format=json", 'did you mean "--output-format"?'),
        ("check --output-format jsno", 'did you mean "json"?'),
        ("check --fail-on errors", 'did you mean "error"?'),
        ("check --select missing-set-epoc", 'did you mean "missing-set-epoch"?'),
        ("check --ignore missing_set_epoch", 'did you mean "missing-set-epoch"?'),
        ("check --extend-select set-epoch", 'did you mean "missing-set-epoch"?'),
        ("rule mising-set-epoch", 'did you mean "missing-set-epoch"?'),
        ("check --select", "--select needs a value"),
        ("check --select --quiet", "--select needs a value"),
        ("check --quiet=yes", "--quiet takes no value"),
        ("check --isolated --config a.toml", "cannot be used together"),
        ("check --stdin-filename a.py .", 'needs "-"'),
        ("rule a b", "one name"),
        ("trace", "one file"),
        ("trace absent.py", "absent.py: no such file or directory"),
    ],
)
def test_a_mistake_gets_one_line_and_exit_code_2(ranklint, words, complaint):
    done = ranklint(*words.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert complaint in done.stderr


def test_each_listed_rule_prints_its_page(ranklint):
    names = [line.split()[0] for line in ranklint("rule").stdout.splitlines()]
    assert "missing-set-epoch" in names
    for name in names:
        assert ranklint("rule", name).stdout == (REPOSITORY / f"rules/{name}.md").read_text()


def test_trace_names_places_in_the_file(ranklint, buggy):
    ranklint.write({"train.py": buggy})
    done = ranklint("trace", "train.py")
    assert done.returncode == 0
    assert "train.py:16" in done.stdout
    assert ranklint("trace", "--stdin-filename", "train.py", "-", stdin=buggy).stdout == done.stdout


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("", 1),
        ("--exit-zero", 0),
        ("--fail-on error", 0),
        ("--fail-on=warning", 1),
        ("--ignore missing-set-epoch", 0),
        ("--select double-reduction", 0),
        ("--select double-reduction,missing-set-epoch", 1),
        ("--select missing-set-epoch --select double-reduction", 1),
        ("--select double-reduction --extend-select missing-set-epoch", 1),
        ("--select ALL --ignore missing-set-epoch", 0),
    ],
)
def test_exit_code(ranklint, buggy, flags, code):
    ranklint.write({"train.py": buggy})
    assert ranklint("check", *flags.split()).returncode == code


def test_nothing_to_check_is_a_success(ranklint):
    done = ranklint("check")
    assert (done.returncode, done.stdout) == (0, "No findings. Saw no training program in 0 files.\n")


def test_two_dashes_end_the_flags(ranklint, buggy):
    ranklint.write({"--odd.py": buggy})
    assert ranklint.flagged("--", "--odd.py") == ["--odd.py"]


def test_standard_input_stands_in_for_its_file(ranklint, buggy, correct):
    ranklint.write({"src/train.py": buggy})
    assert ranklint.flagged("-", stdin=buggy + "\n" * 200_000) == ["-"]
    assert ranklint.flagged("--stdin-filename", "src/new.py", stdin=buggy) == ["src/new.py"]
    assert ranklint.flagged("--stdin-filename", "src/train.py", "-", stdin=correct) == []


def test_output_that_cannot_be_written_is_an_error(ranklint):
    with open("/dev/full", "w") as full:
        done = subprocess.run([ranklint.binary, "rule"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert "cannot write the output" in done.stderr
