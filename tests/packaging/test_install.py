import json
import re
import shutil

import pytest

HANGS = """\
#include <mpi.h>
#include <stddef.h>
int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);
}
"""
SHARED_FILES = [
    "man/man1/ranklint.1",
    "bash-completion/completions/ranklint",
    "zsh/site-functions/_ranklint",
    "fish/vendor_completions.d/ranklint.fish",
    "ranklint/ranklint.schema.json",
]


@pytest.fixture
def finds_and_fixes(shell, tmp_path, buggy, correct):
    def check(*command, **variables):
        script = tmp_path / "project/train.py"
        script.parent.mkdir(exist_ok=True)
        script.write_text(buggy)
        done = shell(*command, "check", cwd=script.parent, check=False, **variables)
        assert done.returncode == 1 and "warning[missing-set-epoch]" in done.stdout, done.stdout
        shell(*command, "check", "--fix", cwd=script.parent, **variables)
        assert script.read_text() == correct

    return check


def install(shell, prefix, requirement, **options):
    shell("python", "-m", "venv", "--without-pip", prefix, cwd="/")
    shell("pip", "--python", prefix / "bin/python", "install", requirement, cwd=prefix, **options)
    return prefix


@pytest.fixture(scope="module")
def installed(shell, wheel, tmp_path_factory):
    return install(shell, tmp_path_factory.mktemp("env") / "odd [name]", f"{wheel}[c]")


def has_shared_files(prefix):
    return all("ranklint" in (prefix / "share" / name).read_text() for name in SHARED_FILES)


def test_wheel(installed, finds_and_fixes):
    finds_and_fixes(installed / "bin/ranklint")
    finds_and_fixes(installed / "bin/python", "-m", "ranklint")
    assert has_shared_files(installed)


def test_verify_builds_the_runtime_that_the_wheel_carries(shell, installed, tmp_path):
    words = [installed / "bin/ranklint", "verify", "--backend", "cpu", "missing-global-average"]
    output = shell(*words, cwd=tmp_path, XDG_CACHE_HOME=tmp_path / "cache").stdout
    assert "Building the cpu back end" in output and "1 of 1 rule verified" in output


def test_program_is_native_and_needs_only_the_c_library(shell, installed):
    needed = re.findall(r"NEEDED +lib(\w+)", shell("objdump", "-p", "bin/ranklint", cwd=installed).stdout)
    assert "c" in needed and set(needed) <= {"c", "m", "dl", "pthread"}


def test_extra_brings_the_libclang_that_is_used(shell, installed, tmp_path):
    (tmp_path / "job.c").write_text(HANGS)
    (tmp_path / "link").symlink_to(installed / "bin/ranklint")
    loader_log = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": tmp_path / "loaded"}
    done = shell("./link", "check", "--exit-zero", "--output-format", "json", cwd=tmp_path, **loader_log)
    report = json.loads(done.stdout)
    assert ([finding["line"] for finding in report["findings"]], report["skipped"]) == ([7], [])
    assert any(f"file={installed}/lib" in log.read_text() for log in tmp_path.glob("loaded.*"))


def test_git_url(shell, checkout, tmp_path, finds_and_fixes):
    """This build has no archives, so it downloads the grammars from within pip's isolation."""
    finds_and_fixes(install(shell, tmp_path / "env", f"git+{checkout.as_uri()}") / "bin/ranklint")


def test_pipx(shell, wheel, tmp_path, finds_and_fixes):
    folders = {f"PIPX_{name}": tmp_path / name for name in ("HOME", "BIN_DIR", "MAN_DIR")}
    shell("pipx", "install", wheel, cwd=tmp_path, UV_CACHE_DIR=tmp_path / "cache", **folders)
    finds_and_fixes(tmp_path / "BIN_DIR/ranklint")


def test_uvx(wheel, tmp_path, finds_and_fixes):
    finds_and_fixes(
        "uvx", "--offline", "--from", wheel, "ranklint", UV_CACHE_DIR=tmp_path / "cache", UV_TOOL_DIR=tmp_path / "tools"
    )


def test_cmake_install(shell, ranklint, tmp_path, finds_and_fixes):
    shell("cmake", "--install", ranklint.binary.parent, "--prefix", tmp_path / "prefix", cwd=tmp_path)
    finds_and_fixes(tmp_path / "prefix/bin/ranklint")
    assert has_shared_files(tmp_path / "prefix")


def test_archive_with_another_hash_is_refused(shell, checkout, tmp_path):
    shutil.copy(checkout / "LICENSE", tmp_path / "pcre2-10.46.tar.gz")
    flags = ["-DRANKLINT_BUNDLED=ON", f"-DRANKLINT_GRAMMAR_ARCHIVES={tmp_path}"]
    done = shell("cmake", "-S", checkout, "-B", "build", *flags, cwd=tmp_path, check=False)
    assert done.returncode and "is pinned" in " ".join(done.stdout.split())
