import random
import shutil
import subprocess

import pytest


def test_gitignore_files_nest_and_negate(ranklint, buggy):
    names = ["a.py", "gen_a.py", "out/a.py", "src/gen_b.py", "src/gen_kept.py", "src/a.py", "src/deep/a.py", "own.py"]
    ranklint.write(dict.fromkeys(names, buggy))
    ranklint.write({".gitignore": "gen_*\nout/\n", "src/.gitignore": "!gen_kept.py\n/a.py\n"})
    ranklint.write({".git/info/exclude": "own.py\n"})
    assert ranklint.flagged() == ["a.py", "src/deep/a.py", "src/gen_kept.py"]
    assert ranklint.flagged(cwd="src") == ["deep/a.py", "gen_kept.py"]
    assert ranklint.flagged("out", "gen_a.py") == ["gen_a.py", "out/a.py"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("seed", range(10))
def test_random_ignore_files_mean_what_they_do_to_git(ranklint, seed):
    chance = random.Random(seed)

    def pattern():
        parts = chance.choices(["a", "b", "*", "**", "?.py", "a.py", "[!a]*"], k=chance.randint(1, 3))
        return chance.choice(["", "", "!", "/", "!/"]) + "/".join(parts) + chance.choice(["", "", "/"])

    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    # A binary file is always listed, which shows that it was found.
    ranklint.write({f"{folder}{name}.py": b"\0" for folder in folders for name in ("a", "b", "ab")})
    ranklint.write({f"{folder}.gitignore": "\n".join(pattern() for _ in range(3)) for folder in folders[:3]})
    subprocess.run(["git", "init", "--quiet"], cwd=ranklint.folder, check=True)
    command = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.py"]
    listed = subprocess.check_output(command, cwd=ranklint.folder, text=True)
    assert [file["path"] for file in ranklint.report()["skipped"]] == sorted(listed.split())


def test_environments_and_tool_folders_are_left_out(ranklint, buggy):
    folders = [".venv", "py311/lib", "conda/lib", ".git", "x/site-packages", "node_modules", "env"]
    ranklint.write({f"{folder}/a.py": buggy for folder in folders})
    ranklint.write({"py311/pyvenv.cfg": "", "conda/conda-meta/history": ""})
    assert ranklint.flagged() == ["env/a.py"]


def test_links_cannot_make_a_loop(ranklint, buggy):
    ranklint.write({"src/train.py": buggy})
    (ranklint.folder / "src/up").symlink_to("..")
    (ranklint.folder / "self.py").symlink_to("self.py")
    (ranklint.folder / "dangling.py").symlink_to("nowhere")
    report = ranklint.report()
    assert [finding["path"] for finding in report["findings"]] == ["src/train.py"]
    assert [file["path"] for file in report["skipped"]] == ["dangling.py", "self.py"]


def test_unit_tests_are_known_by_content(ranklint, buggy):
    case = "\nimport unittest\nclass Cases(unittest.TestCase):\n    def test_it(self): ...\n"
    ranklint.write({"test_train_mnist.py": buggy, "checks.py": buggy + case})
    assert ranklint.flagged() == ["test_train_mnist.py"]
    assert ranklint.flagged("checks.py") == ["checks.py"]


@pytest.mark.parametrize("pattern", ["old", "old/", "src/old", "./src/old", "**/old/*.py", "x,b.py", "{top}/src/old"])
def test_exclude(ranklint, buggy, pattern):
    ranklint.write({"src/a.py": buggy, "src/old/b.py": buggy})
    flags = ["--exclude", pattern.format(top=ranklint.folder)]
    assert ranklint.flagged(*flags) == ["src/a.py"]
    assert ranklint.flagged(*flags, "src/old/b.py") == ["src/old/b.py"]


def test_paths_are_shown_from_the_working_folder(ranklint, buggy):
    ranklint.write({"a/x.py": buggy, "b/y.py": buggy})
    assert ranklint.flagged("./x.py", ranklint.folder / "b//", cwd="a") == ["x.py", "../b/y.py"]
