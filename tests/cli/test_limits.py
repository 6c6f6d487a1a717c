"""The limits of docs/robustness.md, and inputs that go round in circles, under `ulimit -v` and `timeout`."""

import json
import subprocess

import pytest

KIBIBYTES = 1024 * 1024
LOOPS = "".join(" " * depth + f"for x in [1] if c{depth} else [2]:\n" for depth in range(12))


@pytest.fixture
def confined(ranklint):
    """Gives the JSON report of a run with 1 GiB of address space, and more threads than would fit into it."""
    # A sanitizer reserves terabytes, so such a build runs under `timeout` alone.
    limit = "unlimited" if b"__asan_init" in ranklint.binary.read_bytes() else KIBIBYTES
    script = f'ulimit -v {limit} && RANKLINT_THREADS=16 timeout 100 "$0" check --exit-zero --output-format json "$@"'

    def run(*words):
        done = subprocess.run(["sh", "-c", script, ranklint.binary, *words], cwd=ranklint.folder, capture_output=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def paths_of(report):
    return [finding["path"] for finding in report["findings"]]


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ("#" * 16 * 2**20, "larger than 16 MiB"),
        ("x = " + "(" * 20_000 + ")" * 20_000, "nested too deeply on line 18"),
        ("x = " + " + ".join(["a"] * 200_000), "nested too deeply on line 18"),
        ("".join(" " * n + "if x:\n" for n in range(1000)) + " " * 1000 + "y = 1", "nested too deeply on line"),
        ("x;" * 2_000_000, "too many statements, starting on line 18"),
        ("x = [" + "1," * 2_000_000 + "]", "too long a statement on line 18"),
        (LOOPS + " " * 12 + "torch.nn.Linear(1, 1)(x).backward();" + "x;" * 200_000, "too long to follow"),
    ],
    ids=["size", "brackets", "chain", "blocks", "statements", "tokens", "steps"],
)
def test_past_a_limit_the_file_gets_a_line_and_the_others_are_checked(ranklint, confined, buggy, extra, reason):
    ranklint.write({"past.py": f"{buggy}{extra}\n"} | {f"train_{n}.py": buggy for n in range(16)})
    report = confined()
    [skipped] = report["skipped"]
    assert skipped["path"] == "past.py" and reason in skipped["reason"]
    assert len(set(paths_of(report)) - {"past.py"}) == 16


def test_a_call_past_the_depth_is_lost_alone_and_listed(ranklint, confined, buggy):
    chain = "".join(f"def f{n}(loss):\n    return f{n + 1}(loss)\n" for n in range(2000))
    ranklint.write({"train.py": f"{buggy}{chain}f0(1)\n"})
    assert paths_of(confined()) == ["train.py"]
    done = ranklint("check", "--verbose")
    assert "the calls are nested too deeply" in done.stdout + done.stderr


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "from b import helper\n", "b.py": "from a import helper\n"},
        {"a.py": "from b import *\n", "b.py": "from a import *\n"},
        {"a.py": "import b\nhelper = b.helper\n", "b.py": "import a\nhelper = a.helper\n"},
        {"a.py": "import b\nclass helper(b.B): pass\n", "b.py": "import a\nclass B(a.helper): pass\n"},
        {"a.py": "import b\ndef helper(): b.g(), b.g()\n", "b.py": "import a\ndef g(): a.helper(), a.helper()\n"},
        {"a.py": "from m0 import helper\n"} | {f"m{n}.py": f"from m{n + 1} import helper\n" for n in range(1000)},
    ],
    ids=["names", "stars", "attributes", "bases", "mutual recursion", "long chain"],
)
def test_cycles_of_imports_and_calls_end(ranklint, confined, buggy, files):
    ranklint.write(files | {"train.py": f"{buggy}from a import helper\nhelper()\n"})
    report = confined()
    assert (paths_of(report), report["skipped"]) == (["train.py"], [])


def test_imports_of_link_loops_and_pipes_end(ranklint, confined, buggy):
    ranklint.write({"train.py": f"{buggy}import a, pipe, up.up.up.train\na.f(), pipe.f(), up.up.up.train.f()\n"})
    (ranklint.folder / "a.py").symlink_to("b.py")
    (ranklint.folder / "b.py").symlink_to("a.py")
    (ranklint.folder / "up").symlink_to(".")
    for name in "pipe.py", "pipe.ipynb", ".gitignore":
        subprocess.run(["mkfifo", ranklint.folder / name], check=True)
    report = confined()
    assert paths_of(report) == ["train.py"]
    assert [entry["path"] for entry in report["skipped"]] == ["a.py", "b.py", "pipe.ipynb", "pipe.py"]


@pytest.mark.parametrize(
    "trap",
    [
        "def f():\n    x = 1\n" + "    # comment\n" * 50_000 + "    return x\nf()",
        "def f():\n    return (1 +\n2)\nf()",
        "def f[T = int, *Ts = *tuple[int], **P = [int]](x: T): pass\nclass C[T = int]: pass\ntype A[T = int] = T",
        "x = t'{y!r:>{z}}' + f'{y['a']}'",
        "x = 1\ry = 2\r",
        "def f(a):\n    b, *c = a, *[]\n    for x in *[1], 2: yield *(a), 1\n    return *[None] * 3, *a[*(a)]",
    ],
    ids=["comments", "dedented continuation", "type defaults", "strings", "cr", "stars"],
)
def test_the_traps_of_the_grammar_are_read(ranklint, confined, buggy, trap):
    ranklint.write({"train.py": f"{buggy}{trap}\n"})
    report = confined()
    assert (paths_of(report), report["skipped"]) == (["train.py"], [])


def test_a_notebook_with_200_megabytes_of_outputs_is_checked(ranklint, confined, buggy):
    path = ranklint.folder / "train.ipynb"
    with path.open("w") as file:
        file.write(f'{{"nbformat": 4, "cells": [{{"cell_type": "code", "source": {json.dumps(buggy)}, "outputs": [')
        file.writelines(f'{{"data": {{"image/png": "{"A" * 10**6}"}}}},' for _ in range(200))
        file.write("{}]}]}")
    report = confined()
    path.unlink()
    assert (paths_of(report), report["skipped"]) == (["train.ipynb"], [])
