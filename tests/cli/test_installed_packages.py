"""Packages with no model are read from the project's environment."""

from pathlib import Path

import pytest

PACKAGES = "lib/python3.12/site-packages"
KIT = """\
import torch.distributed as dist


def save(model):
    dist.barrier()


def save_badly(model):
    if dist.get_rank() == 0:
        dist.barrier()
"""
SCRIPT = """\
import torch.distributed as dist
from kit.files import save, save_badly

dist.init_process_group()
if dist.get_rank() == 0:
    save(None)
"""
FOUND = [("train.py", "rank-divergent-collective", "warning")]


def install(ranklint, folder, text=KIT, script=SCRIPT):
    ranklint.write({f"{folder}/kit/__init__.py": "", f"{folder}/kit/files.py": text, "train.py": script})


def found(ranklint, *words, **options):
    findings = ranklint.report("train.py", *words, **options)["findings"]
    return [(finding["path"], finding["rule"], finding["severity"]) for finding in findings]


def test_a_finding_stands_in_the_users_code(ranklint):
    install(ranklint, f".venv/{PACKAGES}")
    assert found(ranklint) == FOUND
    (finding,) = ranklint.report(".")["findings"]
    assert finding["line"] == 5 and any("site-packages" in note["path"] for note in finding["notes"])
    assert found(ranklint, "--isolated") == []
    ranklint.write({"ranklint.toml": "environment = false"})
    assert found(ranklint) == []


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_the_active_environment_comes_after_the_projects(ranklint, variable):
    install(ranklint, f"env/{PACKAGES}")
    active = {variable: str(ranklint.folder / "env")}
    assert found(ranklint) == []
    assert found(ranklint, env=active) == FOUND
    ranklint.write({f".venv/{PACKAGES}/other.py": ""})
    assert found(ranklint, env=active) == []


def test_the_setting(ranklint):
    install(ranklint, f"env/{PACKAGES}")
    ranklint.write({f".venv/{PACKAGES}/other.py": "", "ranklint.toml": 'environment = "env"'})
    assert found(ranklint) == FOUND
    ranklint.write({"ranklint.toml": 'environment = "nowhere"'})
    done = ranklint("check")
    assert done.returncode == 2 and 'ranklint.toml:1: "environment" names "nowhere"' in done.stderr


def test_an_editable_install(ranklint, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("checkout")
    install(ranklint, elsewhere)
    ranklint.write({f".venv/{PACKAGES}/kit.pth": f"import os\n{elsewhere}\n"})
    assert found(ranklint) == FOUND


def test_the_projects_own_package_wins(ranklint):
    install(ranklint, f".venv/{PACKAGES}")
    ranklint.write({"kit/__init__.py": ""})
    assert found(ranklint) == []


def test_a_packages_own_bug_is_not_reported(ranklint):
    install(ranklint, f".venv/{PACKAGES}", script=SCRIPT.split("if ")[0] + "save_badly(None)\n")
    assert "collective" in ranklint("trace", "train.py").stdout
    report = ranklint.report(".")
    assert report["findings"] == [] and report["skipped"] == []


def test_no_fix_edits_a_package(ranklint, buggy):
    package = buggy.replace("    sampler = DistributedSampler(dataset)\n", "").replace("rate)", "rate, sampler)", 1)
    script = "import kit.files, torch\nkit.files.train(net, data, rate, torch.utils.data.DistributedSampler(data))\n"
    install(ranklint, f".venv/{PACKAGES}", package, script)
    assert found(ranklint) == [("train.py", "missing-set-epoch", "warning")]
    ranklint("check", "--fix", "--unsafe-fixes")
    assert (ranklint.folder / f".venv/{PACKAGES}/kit/files.py").read_text() == package


@pytest.mark.parametrize(
    ("name", "has_mark", "is_read"),
    [("kit", True, True), ("kit", False, False), ("pandas", True, False), ("timm", True, False), ("ray", True, False)],
)
def test_which_packages_are_read(ranklint, name, has_mark, is_read):
    text = "import torch\ndef start():\n    torch.distributed.send(None, 0)\n" + has_mark * "    loss.backward()\n"
    ranklint.write({f".venv/{PACKAGES}/{name}/__init__.py": text, "train.py": f"import {name}\n{name}.start()\n"})
    assert ("site-packages" in ranklint("trace", "train.py").stdout) == is_read


@pytest.mark.parametrize(
    "fixture",
    [
        "missing-set-epoch/ignite_engine.py",
        "double-reduction/mmengine_runner.py",
        "rank-divergent-collective/detectron2_hook.py",
    ],
)
def test_loops_that_are_seen_with_nothing_installed(ranklint, fixture):
    ranklint.write({"train.py": (Path(__file__).parents[2] / "fixtures" / fixture).read_text()})
    assert [program["whole"] for program in ranklint.report()["programs"]] == [True]
