import os
import pty
import re
import select
import subprocess

import pytest

STYLE = re.compile("\x1b\\[[0-9;]*m")


def on_terminal(ranklint, *words, variables=None, typed_after=b"", stdin=""):
    """What a terminal gets. Standard input is held back until the terminal has got `typed_after`."""
    ours, theirs = pty.openpty()
    inherited = {key: value for key, value in os.environ.items() if not key.endswith("_COLOR")}
    options = {"cwd": ranklint.folder, "env": {**inherited, "TERM": "xterm", **(variables or {})}}
    with subprocess.Popen(
        [ranklint.binary, "check", *words], stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, **options
    ) as process:
        os.close(theirs)
        shown = b""
        while True:
            if typed_after in shown and not process.stdin.closed:
                process.stdin.write(stdin.encode())
                process.stdin.close()
            assert select.select([ours], [], [], 60)[0], shown
            try:
                chunk = os.read(ours, 4096)
            except OSError:  # how Linux says that the other side is closed
                break
            if not chunk:
                break
            shown += chunk
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


@pytest.fixture(autouse=True)
def trainer(ranklint, buggy):
    ranklint.write({"train.py": buggy})


@pytest.mark.parametrize(
    ("words", "variables", "has_color"),
    [
        ([], {}, True),
        (["--diff"], {}, True),
        ([], {"NO_COLOR": ""}, True),
        ([], {"NO_COLOR": "1"}, False),
        ([], {"TERM": "dumb"}, False),
        (["--color", "never"], {}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
        (["--output-format", "json"], {}, False),
    ],
)
def test_color_on_a_terminal(ranklint, words, variables, has_color):
    assert bool(STYLE.search(on_terminal(ranklint, *words, variables=variables))) == has_color


@pytest.mark.parametrize("output_format", ["full", "concise"])
def test_color_changes_no_text(ranklint, output_format):
    plain = ranklint("check", "--output-format", output_format).stdout
    colored = ranklint("check", "--output-format", output_format, env={"FORCE_COLOR": "1", "NO_COLOR": ""}).stdout
    assert STYLE.sub("", colored) == plain != colored


def test_slow_run_shows_progress_and_wipes_it(ranklint, buggy):
    shown = on_terminal(ranklint, "-", "--color", "never", typed_after=b"\rFinding files", stdin=buggy)
    assert re.search(r"\r {13,}\rwarning\[missing-set-epoch\]", shown)
