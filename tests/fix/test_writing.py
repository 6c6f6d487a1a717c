import os
import random
import resource
import signal
import subprocess

import pytest

FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "two spaces": lambda text: text.replace("    ", "  ").encode(),
    "latin-1": lambda text: ("# coding: latin-1\n" + text.replace("range(10):", "range(10):  # é")).encode("latin-1"),
    "shift-jis": lambda text: ("# coding: shift_jis\n" + text.replace("loader:", "loader:  # 訓練")).encode("sjis"),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_other_byte_stays(ranklint, buggy, correct, form):
    ranklint.write({"train.py": form(buggy)})
    assert ranklint("check", "--fix").returncode == 0
    assert (ranklint.folder / "train.py").read_bytes() == form(correct)


def test_mode_and_links_stay(ranklint, buggy, correct):
    ranklint.write({"real/soft.py": buggy, "hard.py": buggy})
    folder = ranklint.folder
    (folder / "real/soft.py").chmod(0o751)
    (folder / "link.py").symlink_to("real/soft.py")
    os.link(folder / "hard.py", folder / "other_name")
    assert ranklint("check", "--fix", "link.py", "hard.py").returncode == 0
    assert (folder / "link.py").is_symlink()
    assert (folder / "real/soft.py").stat().st_mode & 0o777 == 0o751
    assert (folder / "real/soft.py").read_text() == (folder / "other_name").read_text() == correct


def test_read_only_file_is_left_whole_and_the_others_are_fixed(ranklint, buggy, correct):
    ranklint.write({"locked.py": buggy, "open.py": buggy})
    (ranklint.folder / "locked.py").chmod(0o444)
    done = ranklint("check", "--fix")
    assert done.returncode == 2
    assert "ranklint: locked.py: not written: " in done.stderr
    assert "locked.py:13:9: not fixed[missing-set-epoch]" in done.stderr
    assert "locked.py:13" in done.stdout
    assert (ranklint.folder / "locked.py").read_text() == buggy
    assert (ranklint.folder / "open.py").read_text() == correct


@pytest.mark.parametrize("linked", [False, True], ids=["by rename", "in place"])
def test_write_that_runs_out_of_room_leaves_the_old_file(ranklint, buggy, linked):
    ranklint.write({"train.py": buggy})
    if linked:
        os.link(ranklint.folder / "train.py", ranklint.folder / "other_name")
    names = sorted(ranklint.folder.iterdir())
    room = len(buggy) + 5
    done = subprocess.run(
        [ranklint.binary, "check", "--fix"],
        cwd=ranklint.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 2
    assert "train.py: not written: file too large" in done.stderr
    assert (ranklint.folder / "train.py").read_text() == buggy
    assert sorted(ranklint.folder.iterdir()) == names


def test_standard_input_is_fixed_onto_standard_output(ranklint, buggy, correct):
    ranklint.write({"train.py": "on_disk = True\n"})
    assert ranklint("check", "--fix", "--stdin-filename", "train.py", stdin=buggy).stdout == correct
    assert ranklint("check", "--fix", "-", stdin=correct).stdout == correct
    assert (ranklint.folder / "train.py").read_text() == "on_disk = True\n"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_ending_it_while_it_writes_leaves_each_file_old_or_new(ranklint, buggy, correct, how):
    chance = random.Random(1)
    padding = "# padding\n" * 5000
    paths = [ranklint.folder / f"train_{n:02}.py" for n in range(24)]
    mixed_runs = 0
    for _ in range(int(os.environ.get("RANKLINT_KILLS", "6"))):
        ranklint.write({path.name: buggy + padding for path in paths})
        watched = chance.choice(paths[:12])
        old_inode = watched.stat().st_ino
        with subprocess.Popen([ranklint.binary, "check", "--fix", "-q"], cwd=ranklint.folder) as process:
            while process.poll() is None and watched.stat().st_ino == old_inode:
                pass
            process.send_signal(how)
        texts = {path.read_text() for path in paths}
        assert texts <= {buggy + padding, correct + padding}
        mixed_runs += len(texts) == 2
        assert how == signal.SIGKILL or not list(ranklint.folder.glob(".ranklint-*"))
    if not mixed_runs:
        pytest.skip("this machine wrote all the files before any signal came")
