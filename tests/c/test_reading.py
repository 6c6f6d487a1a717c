"""Which C files are read and how: finding libclang, missing headers, bad input and compile_commands.json."""

import json
import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
NO_LIBCLANG = {"RANKLINT_LIBCLANG": "/no/such/libclang.so"}

HANGS = """\
#include <mpi.h>
int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
"""


def reasons(report: dict) -> dict[str, str]:
    return {skipped["path"]: skipped["reason"] for skipped in report["skipped"]}


def places(report: dict) -> list[tuple[str, int]]:
    return [(finding["path"], finding["line"]) for finding in report["findings"]]


def test_python_and_c_with_no_trigger_word_need_no_libclang(ranklint, buggy):
    ranklint.write({"train.py": buggy, "tool.c": "int main(void) { this does not parse }\n"})
    report = ranklint.report(".", env=NO_LIBCLANG)
    assert (places(report), report["skipped"]) == ([("train.py", 13)], [])


def test_a_file_with_no_trigger_word_is_not_parsed_beside_one_that_has(ranklint):
    ranklint.write({"job.c": HANGS, "tool.c": "#pragma clang __debug crash\nint main(void) { return 0; }\n"})
    report = ranklint.report(".")
    assert (places(report), report["skipped"]) == ([("job.c", 6)], [])


def test_without_libclang_the_file_is_listed_and_the_run_passes(ranklint):
    ranklint.write({"job.c": HANGS})
    done = ranklint("check", ".", env=NO_LIBCLANG)
    assert done.returncode == 0
    assert "job.c: not checked: cannot load libclang: /no/such/libclang.so" in done.stderr


@pytest.mark.parametrize(
    "fixture",
    ["double-reduction/cuda_average_scaled_again.cu", "train-in-eval-mode/libtorch_eval_not_undone.cpp"],
)
def test_the_libclang_of_a_python_environment_gives_the_same_report(ranklint, fixture):
    package = Path(pytest.importorskip("clang").__file__).parent
    packages = ranklint.folder / "venv/lib/python3.11/site-packages"
    packages.mkdir(parents=True)
    (packages / "clang").symlink_to(package)
    shutil.copy(FIXTURES / fixture, ranklint.folder)
    # Only that library is new enough for this.
    ranklint.write({"new.c": "#if __clang_major__ >= 18\n" + HANGS + "#endif\n"})
    usual = [finding for finding in ranklint.report(".")["findings"] if finding["path"] != "new.c"]
    report = ranklint.report(".", env={"VIRTUAL_ENV": str(ranklint.folder / "venv")})
    assert usual and report["skipped"] == []
    assert [finding for finding in report["findings"] if finding["path"] != "new.c"] == usual
    assert ("new.c", 7) in places(report)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("#pragma clang __debug crash\n" + HANGS, "libclang crashed on it"),
        (b"MPI_Barrier(\0\1\2", "binary file"),
        ("MPI_Barrier( }{ <<< >>> ]] '\n\"\n/* #if", "line "),
        ("int f(void) { return MPI_Barrier(" + "(" * 5000 + "1" + ")" * 5000 + "); }", "bracket nesting"),
    ],
    ids=["crash", "binary", "garbage", "deep"],
)
def test_a_bad_file_costs_only_itself(ranklint, text, reason):
    ranklint.write({"bad.c": text, "job.c": HANGS})
    report = ranklint.report(".")
    assert places(report) == [("job.c", 6)]
    assert list(reasons(report)) == ["bad.c"] and reason in reasons(report)["bad.c"]


def test_a_long_chain_of_operators_is_cut(ranklint):
    ranklint.write({"job.c": HANGS.replace("int rank;", "int rank, sum = argc" + " + argc" * 3000 + ";")})
    report = ranklint.report(".")
    assert places(report) == [("job.c", 6)]
    assert reasons(report)["job.c"].endswith(": nested too deeply")


def test_a_missing_header_is_named_and_the_rest_is_checked(ranklint):
    text = '#include "absent.h"\n' + HANGS.replace("int rank;", "int rank; timer_kind timer = timer_new(FAST_CLOCK);")
    ranklint.write({"job.cpp": text})
    report = ranklint.report(".")
    assert places(report) == [("job.cpp", 7)]
    assert reasons(report) == {"job.cpp": "line 1: 'absent.h' file not found"}


def test_a_dropped_statement_may_be_the_matching_collective(ranklint):
    ranklint.write({"job.c": HANGS.replace("WORLD);\n  return", "WORLD);\n  else { MPI_Barrier(]); }\n  return")})
    report = ranklint.report(".")
    assert places(report) == []
    assert reasons(report)["job.c"].startswith("line 7: ")


def test_encodings_and_line_ends_keep_the_places(ranklint):
    ranklint.write({"job.c": b"\xef\xbb\xbf// caf\xe9\r\n" + HANGS.replace("\n", "\r\n").encode()})
    (finding,) = ranklint.report(".")["findings"]
    assert (finding["line"], finding["column"]) == (7, 18)


@pytest.mark.parametrize("comment", ["// ranklint: ignore[{}]", "/* ranklint: ignore[{}] it's meant */"])
def test_a_comment_silences_its_statement_alone(ranklint, comment):
    silenced = HANGS.replace("Barrier(MPI_COMM_WORLD);", "Barrier(MPI_COMM_WORLD); " + comment)
    elsewhere = HANGS.replace("int rank;", "int rank; " + comment)
    rule = "rank-divergent-collective"
    ranklint.write({"a.c": silenced.replace("[{}]", f"[{rule}]"), "b.c": elsewhere.replace("[{}]", f"[{rule}]")})
    assert ranklint.flagged(".", "--ignore", "unused-ignore") == ["b.c"]


def test_standard_input_stands_in_for_the_file(ranklint):
    ranklint.write({"job.c": HANGS.replace("if (rank == 0) ", "")})
    assert ranklint.flagged("--stdin-filename", "job.c", "-", stdin=HANGS) == ["job.c"]


def test_a_file_that_is_not_on_the_disk_is_told_from_our_own_headers(ranklint):
    text = (FIXTURES / "double-reduction/cuda_average_scaled_again.cu").read_text()
    assert ranklint.flagged("--stdin-filename", "new.cu", "-", stdin=text) == ["new.cu"]


def test_a_named_header_is_checked_through_the_program_that_includes_it(ranklint):
    header = "#include <mpi.h>\nstatic void pause_first(int rank) { if (!rank) MPI_Barrier(MPI_COMM_WORLD); }\n"
    program = '#include "sync.h"\n' + HANGS.replace("if (rank == 0) MPI_Barrier(MPI_COMM_WORLD)", "pause_first(rank)")
    ranklint.write({"include/sync.h": header, "src/job.c": program})
    assert places(ranklint.report("include/sync.h")) == [("include/sync.h", 2)]


def test_a_named_unit_is_checked_through_the_program_that_calls_it(ranklint):
    shutil.copytree(FIXTURES / "missing-global-average/c_several_units", ranklint.folder, dirs_exist_ok=True)
    assert ranklint.flagged("src/ranks.c") == ["src/ranks.c"]


@pytest.mark.parametrize("form", ["command", "arguments"])
def test_the_build_s_macros_and_headers_are_used(ranklint, tmp_path_factory, form):
    outside = tmp_path_factory.mktemp("my mpi")
    (outside / "mpi.h").write_text("#define MPI_COMM_WORLD ((void *)64)\n#define ROOT 0\n")
    ranklint.write({"job.c": HANGS.replace("rank == 0", "ONLY_ROOT && rank == ROOT")})
    for only_root, flagged in ((1, ["job.c"]), (0, [])):
        words = ["cc", "-isystem", str(outside), f"-DONLY_ROOT={only_root}", "-fplugin=absent.so", "-c", "../job.c"]
        command = " ".join(f'"{word}"' for word in words) if form == "command" else words
        entry = {"directory": str(ranklint.folder / "out"), "file": "../job.c", form: command}
        ranklint.write({"out/compile_commands.json": json.dumps([entry])})
        report = ranklint.report("-p", "out", ".")
        assert ([path for path, _ in places(report)], report["skipped"]) == (flagged, [])


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "no such file"), ("[{", ":1: "), ("{}", "not a list"), ("[{}]", 'lacks "file"')]
)
def test_a_bad_database_is_named(ranklint, text, cause):
    ranklint.write({"out/compile_commands.json": text} if text else {})
    done = ranklint("check", "-p", "out", ".")
    assert done.returncode == 2
    assert "compile_commands.json" in done.stderr and cause in done.stderr


def test_trace_shows_the_reduction_and_the_update(ranklint):
    shutil.copy(FIXTURES / "missing-global-average/cuda_division_in_a_kernel.cu", ranklint.folder / "train.cu")
    events = [line.split()[0] for line in ranklint("trace", "train.cu").stdout.splitlines()]
    order = [events.index(name) for name in ("collective", "reduce", "scale", "step")]
    assert order == sorted(order)


def test_an_extension_beside_a_python_trainer_is_read_only_when_named(ranklint, buggy):
    ranklint.write({"train.py": buggy, "ops.c": HANGS.replace("main", "start")})
    assert ranklint.report(".", env=NO_LIBCLANG)["skipped"] == []
    assert ranklint.flagged("ops.c", "train.py") == ["ops.c", "train.py"]


def test_flags_from_the_settings(ranklint):
    guarded = HANGS.replace("  if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);", "#if LEVEL > 1\n  SYNC_FIRST;\n#endif")
    ranklint.write({"job.c": guarded.replace("SYNC_FIRST", "if (rank == FIRST) MPI_Barrier(MPI_COMM_WORLD)")})
    assert places(ranklint.report()) == []
    ranklint.write(
        {"ranklint.toml": 'c-flags = ["-DLEVEL=2", "-include", "a/first.h"]', "a/first.h": "#define FIRST 0"}
    )
    report = ranklint.report()
    assert (places(report), report["skipped"]) == ([("job.c", 7)], [])
