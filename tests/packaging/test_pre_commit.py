import json
import os

import pytest
from repositories import HARMLESS_HELPER, SHUFFLING_HELPER, TRAINER, commit, git


@pytest.fixture
def project(shell, checkout, ranklint, tmp_path_factory):
    """A repository with pre-commit installed. Its hook builds on a machine that seems to have no library or C++."""
    hidden = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY")]
    cmake = " ".join([shell.has_archives, "-DCMAKE_FIND_ROOT_PATH=/no/such/folder", *hidden])

    class Project:
        home = tmp_path_factory.mktemp("pre-commit")
        variables = {"PRE_COMMIT_HOME": home, "CXX": "/no/such/compiler"}

        def use(self, hook):
            repository = {"repo": str(checkout), "rev": git(checkout, "rev-parse", "HEAD"), "hooks": [hook]}
            ranklint.write({".pre-commit-config.yaml": json.dumps({"repos": [repository]})})

        def commit(self):
            git(ranklint.folder, "add", "--all")
            return shell(
                "git", "commit", "-m", "Change", cwd=ranklint.folder, check=False, cmake=cmake, **self.variables
            )

    ranklint.write({"train.py": TRAINER, "data.py": HARMLESS_HELPER, "ranklint.toml": 'exclude = ["vendor"]'})
    commit(ranklint.folder)
    shell("pre-commit", "install", cwd=ranklint.folder, **Project.variables)
    return Project()


def test_hook_builds_itself_blocks_fixes_and_passes(project, ranklint, buggy, correct):
    first = git(ranklint.folder, "rev-parse", "HEAD")
    project.use({"id": "ranklint"})
    ranklint.write({"new.py": buggy})
    blocked = project.commit()
    assert blocked.returncode == 1 and "--> new.py:13:9" in blocked.stdout, blocked.stdout
    built_in = {path.name for path in project.home.glob("repo*/py_env*/share/doc/ranklint/licences/*")}
    assert {"pcre2-10.46", "jansson-2.14", "libyaml-0.2.5"} <= built_in

    project.use({"id": "ranklint", "args": ["--fix"]})
    assert "files were modified by this hook" in project.commit().stdout
    assert (ranklint.folder / "new.py").read_text() == correct
    assert git(ranklint.folder, "rev-parse", "HEAD") == first
    assert project.commit().returncode == 0
    assert git(ranklint.folder, "show", "HEAD:new.py") == correct.strip()


def test_system_hook_reports_once_what_a_helper_causes(project, ranklint, buggy):
    project.variables["PATH"] = f"{ranklint.binary.parent}{os.pathsep}{os.environ['PATH']}"
    project.use({"id": "ranklint-system"})
    ranklint.write({"vendor/old.py": buggy, "stub.pyi": "def f(): ..."})
    passed = project.commit()
    assert passed.returncode == 0, passed.stdout

    ranklint.write({"data.py": SHUFFLING_HELPER})
    assert "--> train.py:12:9" in project.commit().stdout
    ranklint.write({"train.py": TRAINER + "\n", **{f"m{number}.py": "" for number in range(40)}})
    blocked = project.commit()
    assert blocked.returncode == 1
    assert blocked.stdout.count("warning[missing-set-epoch]") == blocked.stdout.count("Found 1 warning.") == 1
