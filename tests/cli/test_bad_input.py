import os
import random

import pytest


def test_a_missing_path_exits_2_and_the_rest_is_checked(ranklint, buggy):
    ranklint.write({"train.py": buggy})
    done = ranklint("check", "--quiet", "--exit-zero", "absent.py", "train.py")
    assert (done.returncode, done.stderr) == (2, "absent.py: not checked: no such file or directory\n")
    assert "missing-set-epoch" in done.stdout


@pytest.mark.parametrize("paths", [["."], ["bad.py", "train.py"]])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(b"\x7fELF\0\1"), "binary"),
        (lambda path: path.write_bytes(b"x = 1\ny = '\xe9'\n"), "line 2 is not valid UTF-8"),
        (lambda path: path.write_bytes(b"# coding: klingon\n"), "unknown encoding"),
        (lambda path: path.write_bytes(b"#" * (16 * 2**20 + 1)), "larger than 16 MiB"),
        (os.mkfifo, "not a regular file"),
    ],
    ids=["binary", "malformed", "encoding", "huge", "fifo"],
)
def test_an_unreadable_file_gets_one_line(ranklint, buggy, make, cause, paths):
    ranklint.write({"train.py": buggy})
    make(ranklint.folder / "bad.py")
    done = ranklint("check", *paths)
    assert done.returncode == 1
    assert done.stderr.startswith("bad.py: not checked: ") and done.stderr.count("\n") == 1
    assert cause in done.stderr
    assert done.stdout.endswith(" in 1 file; 1 file not checked.\n")
    assert ranklint("check", "bad.py").returncode == 0


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read anything")
def test_what_may_not_be_read_is_listed(ranklint):
    ranklint.write({"locked.py": ""})
    (ranklint.folder / "locked.py").chmod(0)
    (ranklint.folder / "vault").mkdir(0)
    assert ranklint.report()["skipped"] == [
        {"path": "locked.py", "reason": "permission denied"},
        {"path": "vault", "reason": "permission denied"},
    ]


def test_another_language_is_not_read_as_python(ranklint, buggy):
    ranklint.write({"train.rs": "fn main() {}", "train": buggy})
    report = ranklint.report("train.rs", "train")
    assert report["skipped"] == [{"path": "train.rs", "reason": "not a Python, C, C++ or CUDA file"}]
    assert len(report["findings"]) == 1


def test_a_syntax_error_spoils_only_its_statement(ranklint, buggy):
    ranklint.write({"train.py": "x = 1\ny = = 2\n" + buggy})
    report = ranklint.report()
    assert report["skipped"] == [{"path": "train.py", "reason": "syntax error on line 2"}]
    assert [finding["line"] for finding in report["findings"]] == [15]


def test_a_named_file_is_parsed_although_it_trains_nothing(ranklint):
    ranklint.write({"plain.py": "def f():\n    return 1 +\n"})
    done = ranklint("check", "plain.py")
    assert (done.returncode, done.stderr) == (0, "plain.py: partly checked: syntax error on line 2\n")
    assert done.stdout.endswith("; 1 file partly checked.\n")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_and_encodings_keep_positions(ranklint, buggy, line_end):
    text = ("# coding: latin-1, café\n" + buggy).replace("\n", line_end)
    ranklint.write({"a.py": text.encode("latin-1"), "b.py": text.replace("latin-1", "utf-8").encode("utf-8-sig")})
    assert [finding["line"] for finding in ranklint.report()["findings"]] == [14, 14]


@pytest.mark.parametrize(
    "extra",
    [
        "x = " + "(" * 20_000 + ")" * 20_000,
        "x = " + " + ".join(["a"] * 50_000),
        "def f():\n    x = 1\n" + "    # comment\n" * 20_000 + "    return x\nf()",
        "import sys\n" + "".join(f"if sys.argv[{i}]:\n    x{i % 3} = {i}\n" for i in range(400)),
        "def f(n):\n    return f(n) + f(n + 1)\nf(0)\nwhile True:\n    pass",
    ],
    ids=["brackets", "chain", "comments", "branches", "endless"],
)
def test_extreme_code_neither_crashes_nor_hangs(ranklint, buggy, extra):
    ranklint.write({"extreme.py": f"{buggy}\n{extra}\n", "train.py": buggy})
    assert "train.py" in ranklint.flagged()


def test_mangled_programs_are_all_accounted_for(ranklint, buggy):
    chance = random.Random(1)
    pieces = [*"()[]{}:,.'\"\\\n\t#=*@", "lambda ", "def ", "class ", "f'{", "é", "    ", ""]
    files = {}
    for number in range(200):
        text = buggy
        for _ in range(chance.randint(1, 5)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.randint(0, 8) :]
        files[f"m{number}.py"] = text + "# ranklint: ignore[double-reduction]"
    ranklint.write(files)
    assert " in 200 files; " in ranklint("check").stdout
