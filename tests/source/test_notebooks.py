import json
import subprocess
import sys

import pytest


def notebook(*cells, layout=None, as_lines=True, language="python"):
    """A cell is the text of a code cell, or a whole cell."""

    def code(text):
        source = text.splitlines(keepends=True) if as_lines else text
        outputs = [{"output_type": "stream", "text": ['a "quoted" ] } é \\', "\\"]}]
        return {"cell_type": "code", "metadata": {"source": "no code"}, "outputs": outputs, "source": source}

    cells = [code(cell) if isinstance(cell, str) else cell for cell in cells]
    document = {"cells": cells, "metadata": {"kernelspec": {"language": language}}, "nbformat": 4}
    return json.dumps(document, **({"indent": 1} if layout is None else layout)) + "\n"


TEXT = {"cell_type": "markdown", "source": ["# A title\n", "not (Python"]}


def in_cells(program):
    imports, function = program.split("\n\n\n")
    return TEXT, f"!pip install torch  # é 😀\n{imports}", f"%%time\n{function}"


def places(report):
    assert report["skipped"] == []
    return [(finding["path"], finding["cell"], finding["line"]) for finding in report["findings"]]


def test_findings_are_told_by_cell_and_line(ranklint, buggy):
    ranklint.write({"train.ipynb": notebook(*in_cells(buggy))})
    report = ranklint.report()
    assert places(report) == [("train.ipynb", 3, 9)]
    (finding,) = report["findings"]
    assert (finding["notes"][0]["cell"], finding["notes"][0]["line"]) == (3, 6)
    assert (finding["fix"]["edits"][0]["cell"], finding["fix"]["edits"][0]["line"]) == (3, 9)
    assert "--> train.ipynb:cell 3:9:9\n  |\n9 |         for x, y in loader:" in ranklint("check").stdout
    assert "train.ipynb:cell 3:9" in ranklint("trace", "train.ipynb").stdout


@pytest.mark.parametrize(
    "cell",
    [
        "%load_ext autoreload\n%env A=it's",
        "!python train.py \\\n  --epochs (3",
        "if True:\n    !nvidia-smi\nelse:\n    %cd ..",
        "files = !ls\nfolder = %pwd",
        "torch.nn.Linear?\n??torch",
        "pip install -q torch",
        "%%bash\nfor f in *; do echo $f; done",
        "  %%html\n<b>it's</b>",
        "%%capture out\n!pip install x\ny = 1",
        "%%writefile notes.txt\nit's no code",
        "x = (7\n     % 2\n     != 1)\ns = '''\n%%bash\n!'''",
        "  x = 1\n  y = 2",
        "%time for i in range(3): pass",
        "",
    ],
)
def test_magics_are_passed_over(ranklint, buggy, cell):
    ranklint.write({"a.ipynb": notebook(cell, buggy)})
    assert places(ranklint.report()) == [("a.ipynb", 2, 13)]


def test_timed_statement_runs(ranklint, correct):
    ranklint.write({"a.ipynb": notebook(correct.replace("sampler.set_epoch", "%time sampler.set_epoch"))})
    assert places(ranklint.report()) == []


@pytest.mark.parametrize("broken", ["x = '''open", "f(1,", "def f(:"])
def test_broken_cell_spoils_no_other(ranklint, buggy, broken):
    ranklint.write({"a.ipynb": notebook(broken, buggy + "'''text'''")})
    report = ranklint.report()
    assert [finding["cell"] for finding in report["findings"]] == [2]
    assert report["skipped"] == [{"path": "a.ipynb", "reason": "syntax error on line 1 of cell 1"}]


FORMS = {
    "jupyter": lambda *cells: notebook(*cells, layout={"indent": 1, "ensure_ascii": False}),
    "escaped": notebook,
    "one line": lambda *cells: notebook(*cells, layout={}),
    "packed": lambda *cells: notebook(*cells, layout={"separators": (",", ":")}),
    "strings": lambda *cells: notebook(*cells, as_lines=False),
    "crlf file": lambda *cells: "\ufeff" + notebook(*cells).replace("\n", "\r\n"),
    "crlf cells": lambda *cells: notebook(*(c.replace("\n", "\r\n") if isinstance(c, str) else c for c in cells)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_fix_changes_no_other_byte(ranklint, buggy, correct, form):
    def written(program):
        return form(*in_cells(program.replace("range(10):", 'range(10):  # "é" 😀\\ \t')))

    ranklint.write({"a.ipynb": written(buggy)})
    done = ranklint("check", "--fix")
    assert done.returncode == 0
    assert "a.ipynb:cell 3:9:9: fixed[missing-set-epoch]" in done.stderr
    assert (ranklint.folder / "a.ipynb").read_bytes() == written(correct).encode()


def test_standard_input(ranklint, buggy, correct):
    assert ranklint("check", "--fix", "--stdin-filename", "a.ipynb", stdin=notebook(buggy)).stdout == notebook(correct)


def test_written_file_is_an_entry_point_of_its_own_notebook(ranklint, buggy, correct):
    def writing(*programs):
        return notebook(*(f"%%writefile train.py\n{program}" for program in programs), "!torchrun train.py")

    ranklint.write({"a.ipynb": writing(buggy, correct), "b.ipynb": writing(correct, buggy), "train.py": correct})
    assert places(ranklint.report()) == [("a.ipynb", 1, 14), ("b.ipynb", 2, 14)]
    assert "No findings. Saw 5 of 5 training programs whole" in ranklint("check", "--fix").stdout
    assert (ranklint.folder / "b.ipynb").read_text() == writing(correct, correct)


LOADER = """\
from torch.utils.data import DataLoader, DistributedSampler
def make_loader(dataset):
    return DataLoader(dataset, sampler=DistributedSampler(dataset))
"""


def importing(buggy, module):
    return buggy.replace("DataLoader(dataset, sampler=sampler)", "make_loader(dataset)").replace(
        "    sampler = DistributedSampler(dataset)", f"    from {module} import make_loader"
    )


def test_cells_import_written_files(ranklint, buggy):
    first, rest = LOADER.split("\n", 1)
    cells = f"%%writefile lib/data.py\n{first}", f"%%writefile -a 'lib/data.py'\n{rest}", importing(buggy, "lib.data")
    ranklint.write({"a.ipynb": notebook(*cells)})
    (finding,) = ranklint.report()["findings"]
    assert (finding["cell"], finding["notes"][0]["cell"], finding["notes"][0]["line"]) == (3, 2, 3)


def test_named_helper_gets_the_finding_of_a_notebook(ranklint, buggy):
    ranklint.write({"work/a.ipynb": notebook(importing(buggy, "data")), "work/data.py": LOADER})
    assert ranklint.flagged("work/data.py") == ["work/a.ipynb"]


def test_written_c_file(ranklint):
    program = """\
#include <mpi.h>
int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);
}"""
    ranklint.write({"a.ipynb": notebook("x = 1", f"%%writefile /content/hang.c\n{program}")})
    assert places(ranklint.report()) == [("a.ipynb", 2, 7)]


def test_ignore_comment(ranklint, buggy):
    ranklint.write({"a.ipynb": notebook("# ranklint: ignore-file[missing-set-epoch]", buggy)})
    assert places(ranklint.report()) == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "not a notebook: line 1 is not valid JSON"),
        ('{"cells": [\n<<<<<<< HEAD\n{"source": "', "not a notebook: line 3 is not valid JSON"),
        ('{"worksheets": []}', "not a notebook of format 4: it has no list of cells"),
        (notebook({"cell_type": "code", "source": ["a", 1]}), "the source of cell 1 is not text"),
        (notebook("x <- 1", language="R"), "a notebook in R, not Python"),
        (b'{"cells": [{"cell_type": "code", "source": "\xff"}]}', "cell 1 is not valid UTF-8"),
    ],
)
def test_bad_notebook_is_named(ranklint, text, reason):
    ranklint.write({"a.ipynb": text})
    assert ranklint.report()["skipped"] == [{"path": "a.ipynb", "reason": reason}]


def test_notebook_may_be_cut_anywhere(ranklint):
    whole = notebook("%%writefile a.py\n'é'", "%time f(", layout={}).rstrip()
    ranklint.write({f"{size}.ipynb": whole[:size] for size in range(len(whole))})
    assert len(ranklint.report()["skipped"]) == len(whole)


def test_large_outputs_are_not_held(ranklint, buggy, correct):
    def with_image(program):
        return notebook({"cell_type": "code", "outputs": ['ab\\"' * 15_000_000], "source": []}, program)

    def peak_mebibytes(path):
        # A child starts with its parent's peak, so a small process stands in between.
        script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
        command = [sys.executable, "-c", script, ranklint.binary, "check", "-q", path]
        done = subprocess.run(command, cwd=ranklint.folder, capture_output=True, text=True)
        assert "missing-set-epoch" in done.stdout
        return int(done.stdout.split()[-1]) / 1024

    ranklint.write({"large.ipynb": with_image(buggy), "small.ipynb": notebook(buggy)})
    assert peak_mebibytes("large.ipynb") < peak_mebibytes("small.ipynb") + 10
    assert ranklint("check", "--fix", "large.ipynb").returncode == 0
    is_fixed = (ranklint.folder / "large.ipynb").read_text() == with_image(correct)
    assert is_fixed
