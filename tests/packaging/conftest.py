"""Builds of ranklint as its users make them. They are not optimised, which makes them several times faster."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from repositories import commit, environment, git

REPOSITORY = Path(__file__).resolve().parents[2]
ARCHIVES = Path(os.environ.get("RANKLINT_ARCHIVES", REPOSITORY / "build/archives"))
QUICK = "-DCMAKE_C_FLAGS_RELEASE=-O0 -DRANKLINT_LTO=OFF"


class Shell:
    """Runs programs, those of the tests' own Python environment included."""

    has_archives = f"-DRANKLINT_GRAMMAR_ARCHIVES={ARCHIVES}"

    def __call__(self, *command, cwd, check=True, cmake="", **variables):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        defaults = {"PATH": path, "CMAKE_ARGS": f"{QUICK} {cmake}"}
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd,
            env=environment(**{**defaults, **{key: str(value) for key, value in variables.items()}}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert not check or done.returncode == 0, done.stdout
        return done


@pytest.fixture(scope="session")
def shell():
    return Shell()


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A repository with one commit, which holds the working tree."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    commit(folder)
    return folder


@pytest.fixture(scope="session")
def wheel(shell, checkout, tmp_path_factory):
    """pip builds it from the source archive, as it does when it installs that."""
    folder = tmp_path_factory.mktemp("dist")
    shell("python", "-m", "build", "--sdist", "--outdir", folder, cwd=checkout)
    (archive,) = folder.glob("ranklint-*.tar.gz")
    shell("pip", "wheel", "--no-cache-dir", archive, cwd=folder, cmake=shell.has_archives)
    (built,) = folder.glob("ranklint-*-py3-none-*.whl")
    return built
