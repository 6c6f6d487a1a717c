"""Files as other tools write them give the result of the plain file."""

import json
import subprocess
import textwrap
from pathlib import Path

import pytest
from repositories import commit, git

EARLY_KERAS = Path(__file__).resolve().parents[2] / "fixtures/missing-global-average/default_reduction_keras_2/train.py"
PINS = "# tools\nnumpy\ntensorflow==2.15.1\n"
NEWER_TOML = """\
[tool.other]
table = {
    colour = "\\e[1m\\x41",  # } is no end
    'brace' = '}',
    nested = { list = [1, 2,], },
}
start = 07:32
day = 1979-05-27 07:32Z
"""
SCRIPT = """\
import torch
from torch.utils.data import DataLoader, DistributedSampler
# cut
torch.distributed.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
loader = DataLoader([], sampler=DistributedSampler([]))
# cut
for epoch in range(10):
    for x, y in loader:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
"""
IMPORTS, SET_UP, LOOP = SCRIPT.split("# cut\n")


def rules_in(ranklint, files):
    ranklint.write(files)
    report = ranklint.report("--ignore=unscaled-learning-rate")
    assert report["skipped"] == []
    return [finding["rule"] for finding in report["findings"]]


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": PINS.replace("\n", "\r\n").encode("utf-16")},
        {"requirements.txt": b"\xfe\xff" + PINS.encode("utf-16-be")},
        {"requirements.txt": PINS.replace("\n", "\r")},
        {"requirements.txt": "-r deps/base.in  # all\n", "deps/base.in": "--requirement=tf.txt\n", "deps/tf.txt": PINS},
        {"requirements.txt": "-rrequirements.txt\n-r missing.txt\n-c pins.txt\ntensorflow\n", "pins.txt": PINS},
        {"environment.yml": "dependencies:\n  - pip:\n      - -r pins.txt\n", "pins.txt": PINS},
        {"pyproject.toml": NEWER_TOML + '[project]\ndependencies = ["tensorflow==2.15.1"]\n'},
    ],
)
def test_pins_are_kept(ranklint, files):
    assert "missing-global-average" not in rules_in(ranklint, {"train.py": EARLY_KERAS.read_text()})
    assert "missing-global-average" in rules_in(ranklint, files)


def test_toml_1_1_is_read_in_any_table(ranklint, buggy):
    own = '[tool.ranklint]\nper-file-ignores = {\n  "\\x61.py" = ["missing-set-epoch"],\n}\n'
    ranklint.write({"a.py": buggy, "b.py": buggy, "pyproject.toml": NEWER_TOML + own})
    assert ranklint.flagged() == ["b.py"]


def test_broken_toml_is_still_refused(ranklint):
    ranklint.write({"pyproject.toml": "[tool.ranklint]\nignore = []\nseverity = {,,}\n"})
    done = ranklint("check")
    assert done.returncode == 2 and "pyproject.toml:3" in done.stderr


@pytest.mark.parametrize("clause", ["except OSError, KeyError, ValueError", "except* OSError, KeyError, a.B"])
def test_exceptions_need_no_brackets(ranklint, clause):
    text = f"{SCRIPT}try:\n    print(1)\n{clause}:\n    pass\n"
    assert rules_in(ranklint, {"train.py": text}) == ["missing-set-epoch"]


def test_a_marimo_notebook_runs_in_the_order_of_its_dependencies(ranklint):
    def cell(takes, body, gives):
        return f"\n\n@app.cell(hide_code=True)\ndef _({takes}):\n{textwrap.indent(body, '    ')}    return {gives}\n"

    def notebook(loop):
        return (
            'import marimo\n\n__generated_with = "0.14.0"\napp = marimo.App()\n'
            + cell("loader, model, optimizer, torch", loop, "")
            + cell("DataLoader, DistributedSampler, torch", SET_UP, "loader, model, optimizer")
            + cell("", IMPORTS, "DataLoader, DistributedSampler, torch")
            + '\n\nif __name__ == "__main__":\n    app.run()\n'
        )

    assert rules_in(ranklint, {"train.py": notebook(LOOP)}) == ["missing-set-epoch"]
    mended = LOOP.replace("    for x", "    loader.sampler.set_epoch(epoch)\n    for x")
    assert rules_in(ranklint, {"train.py": notebook(mended)}) == []
    assert ranklint.report()["programs"][0]["whole"]


def test_a_databricks_export(ranklint):
    cells = ["# MAGIC %md\n# MAGIC It's a title\n", "!pip install torch\n%load_ext autoreload\n", IMPORTS, SET_UP, LOOP]
    text = "# Databricks notebook source\n" + "\n# COMMAND ----------\n\n".join(cells)
    assert rules_in(ranklint, {"train.py": text}) == ["missing-set-epoch"]


@pytest.mark.parametrize(
    ("language", "sources"),
    [
        (
            "python",
            ["%md It's\n# a (title", "%sql\nSELECT * FROM t", IMPORTS, "%sql SELECT 1\n" + SET_UP, "%python\n" + LOOP],
        ),
        ("pyspark", ["%%configure\n{'a': 1}", IMPORTS, "%%local\n" + SET_UP, LOOP]),
        ("synapse_pyspark", [IMPORTS, SET_UP, "%%pyspark\n" + LOOP]),
    ],
)
def test_databricks_and_pyspark_notebooks(ranklint, language, sources):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    notebook = {"nbformat": 4, "metadata": {"language_info": {"name": language}}, "cells": cells}
    assert rules_in(ranklint, {"train.ipynb": json.dumps(notebook)}) == ["missing-set-epoch"]


def test_a_gitignore_with_a_byte_order_mark(ranklint, buggy):
    ranklint.write({".gitignore": "\ufeffa.py\n", "a.py": buggy, "b.py": buggy})
    assert ranklint.flagged() == ["b.py"]


def test_a_worktree_has_its_repositorys_exclusions(ranklint, buggy):
    commit(ranklint.folder)
    git(ranklint.folder, "worktree", "add", "tree")
    ranklint.write({".git/info/exclude": "a.py\n", "tree/a.py": buggy, "tree/b.py": buggy})
    assert ranklint.flagged(cwd="tree") == ["b.py"]


@pytest.mark.parametrize("others", [0, 50])
def test_a_tracked_file_is_checked_although_a_pattern_matches_it(ranklint, buggy, others):
    ranklint.write({name: buggy for name in ("data/load.py", "data/vendor/x.py", "data/gone.py", "run[1].py")})
    commit(ranklint.folder)
    (ranklint.folder / "data/gone.py").unlink()
    ranklint.write({".gitignore": "data/\nrun*\n", "data/new.py": buggy, "run2.py": buggy})
    ranklint.write({f"run_{number}/a.py": "" for number in range(others)})
    report = ranklint.report("--exclude=vendor")
    assert ([finding["path"] for finding in report["findings"]], report["skipped"]) == (
        ["data/load.py", "run[1].py"],
        [],
    )


def test_sarif_paths_start_at_the_repositorys_root(ranklint, buggy):
    ranklint.write({"app/train.py": buggy})
    printed = ranklint("check", "--output-format=sarif", cwd="app").stdout
    (result,) = json.loads(printed)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "app/train.py"
    assert '"train.py"' not in printed


def test_a_baseline_follows_a_moved_file_but_not_a_copy(ranklint, buggy):
    ranklint.write({"train.py": buggy})
    ranklint("check", "--write-baseline=known.json")
    ranklint.write({"app/fit.py": buggy})
    assert ranklint.flagged("--baseline=known.json") == ["app/fit.py"]
    (ranklint.folder / "train.py").unlink()
    done = ranklint("check", "--baseline=known.json")
    assert (done.returncode, done.stderr) == (0, "") and "(1 known before)" in done.stdout


def test_the_server_takes_the_editors_process_id(ranklint):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}})
    command = [ranklint.binary, "server", "--stdio", "--clientProcessId=123"]
    done = subprocess.run(command, input=f"Content-Length: {len(body)}\r\n\r\n{body}", capture_output=True, text=True)
    assert "serverInfo" in done.stdout
