import pytest
from repositories import SHUFFLING_HELPER, TRAINER

NAMED = ["vendor/deep/train.py", "env/lib/train.py", "test_train.py", "-new.py"]


@pytest.fixture(autouse=True)
def project(ranklint, buggy):
    ranklint.write({name: buggy for name in NAMED})
    ranklint.write({"ranklint.toml": 'exclude = ["vendor"]\n', "env/pyvenv.cfg": ""})
    ranklint.write({"test_train.py": f"import pytest\n{buggy}def test_it():\n    pass\n"})


def test_named_files_are_left_out_as_in_a_search(ranklint):
    assert ranklint.flagged(*NAMED) == sorted(NAMED)
    assert ranklint.flagged("--force-exclude", *NAMED) == ranklint.flagged() == ["-new.py"]
    assert ranklint.flagged("--force-exclude", "deep", cwd="vendor") == []
    assert ranklint.flagged("--force-exclude", "--exclude", "*new.py", *NAMED) == []


def test_settings_stand_for_the_flags(ranklint):
    ranklint.write({"ranklint.toml": 'exclude = ["vendor"]\nforce-exclude = true\nfail-on = "error"'})
    assert ranklint.flagged(*NAMED) == ["-new.py"]
    assert [ranklint("check", *words).returncode for words in ([], ["--fail-on", "warning"])] == [0, 1]


def test_excluded_standard_input_comes_back_unchanged(ranklint, buggy):
    done = ranklint("check", "--force-exclude", "--fix", "--stdin-filename", "vendor/a.py", stdin=buggy)
    assert (done.returncode, done.stdout) == (0, buggy)


def test_excluded_file_is_never_edited(ranklint):
    main = "from data import make_loader\nfrom vendor.loop import train\ntrain(net, dataset, 0.1)\n"
    ranklint.write({"main.py": main, "vendor/loop.py": TRAINER, "data.py": SHUFFLING_HELPER})
    done = ranklint("check", "--force-exclude", "--fix", "data.py")
    assert "not fixed[missing-set-epoch]: it would edit a file that is excluded" in done.stderr
    assert (ranklint.folder / "vendor/loop.py").read_text() == TRAINER
