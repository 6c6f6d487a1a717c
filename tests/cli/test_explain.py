"""`ranklint explain`: its flags and formats. tests/recipe has what each line says."""

import json
import re
import shutil
from pathlib import Path

import pytest
from repositories import commit

REPOSITORY = Path(__file__).resolve().parents[2]
TRAINER = """\
import torch
import torch.distributed as dist
import yaml
from torch.utils.data import DataLoader, DistributedSampler

config = yaml.safe_load(open("base.yaml"))
dist.init_process_group("nccl")
data = torch.utils.data.TensorDataset(torch.load("x.pt"))
sampler = DistributedSampler(data)
loader = DataLoader(data, config["data"]["batch"], sampler=sampler)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 2))
optimizer = torch.optim.AdamW(model.parameters(), lr=config["lr"])
for epoch in range(3):
    sampler.set_epoch(epoch)
    for x, y in loader:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
"""
PROJECT = {
    "train.py": TRAINER,
    "base.yaml": "lr: 0.0003\ndata:\n  batch: 16\n",
    "run.sh": "torchrun --nnodes 4 --nproc_per_node 8 train.py\n",
}


@pytest.fixture
def project(ranklint):
    ranklint.write(PROJECT)
    return ranklint


def recipes(ranklint, *words, **options):
    done = ranklint("explain", "--output-format=json", *words, **options)
    assert done.returncode == 0, done.stderr
    document = json.loads(done.stdout)
    assert document["version"] == 1
    return document["recipes"]


def batch(ranklint, *words):
    (recipe,) = recipes(ranklint, *words)
    return recipe["lines"]["batch"]["values"].get("samples")


def test_a_batch_that_is_rounded_up(project):
    project.write({"train.py": "import math\n" + TRAINER.replace('config["data"]["batch"]', "math.ceil(10 / 4)")})
    assert batch(project, "train.py") == 3 * 32


def test_text(project):
    done = project("explain", "train.py")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == (
        "train.py: PyTorch, DDP, 32 ranks (run.sh:1)\n"
        "  batch       512 samples a step = 16 x 32 ranks             base.yaml:3 (default)\n"
        "  data        split over the ranks; a new order each epoch   train.py:10\n"
        "  gradient    1 x the mean over the global batch             train.py:17\n"
        "  rate        3e-4, the same for any number of ranks; AdamW  base.yaml:1 (default)\n"
        "  schedule    constant                                       train.py:12\n"
        "  precision   no autocast, and no cast of the weights        train.py:17\n"
        "  checkpoint  none found\n"
        "  validation  none found\n"
    )


def test_json(project):
    (recipe,) = recipes(project)
    lines = recipe.pop("lines")
    assert recipe == {
        "path": "train.py",
        "setup": "PyTorch, DDP, 32 ranks",
        "ranks": 32,
        "launch": {"path": "run.sh", "line": 1, "cell": None},
        "notes": [],
    }
    assert list(lines) == ["batch", "data", "gradient", "rate", "schedule", "precision", "checkpoint", "validation"]
    assert lines["batch"] == {
        "text": "512 samples a step = 16 x 32 ranks",
        "known": True,
        "basis": "default",
        "place": {"path": "base.yaml", "line": 3, "cell": None},
        "values": {"per_rank": 16, "passes": 1, "samples": 512},
    }


def test_ranks_overrule_the_launch_and_stay_a_symbol_without_one(project):
    assert batch(project, "--ranks", "64") == 1024
    (project.folder / "run.sh").unlink()
    assert "16*W samples a step = 16 x W ranks" in project("explain").stdout


@pytest.mark.parametrize("name", ["batch", "data.batch", "config.data.batch"])
def test_set_takes_the_place_of_a_default(project, name):
    assert batch(project, "--set", f"{name}=4") == 128
    assert "train.py:10 (--set)" in project("explain", "--set", f"{name}=4").stdout


def test_set_changes_a_constant_and_what_is_computed_from_it(project):
    project.write(
        {"train.py": TRAINER.replace("dist.init", "SIZE = 4\ndist.init").replace('config["data"]["batch"]', "2 * SIZE")}
    )
    assert (batch(project), batch(project, "--set=SIZE=5")) == (256, 320)


def test_set_chooses_a_file_of_settings(project):
    parsed = 'import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument("--config-file")\n'
    loaded = TRAINER.replace('"base.yaml"', "parser.parse_args().config_file")
    project.write({"train.py": parsed + loaded})
    assert (batch(project), batch(project, "--set", "config-file=base.yaml")) == (None, 512)


def test_set_chooses_an_option_of_a_hydra_group_and_reaches_references(project):
    body = TRAINER.split("\n", 6)[6]
    main = '@hydra.main(config_path="conf", config_name="config")\ndef main(config):\n'
    project.write(
        {
            "train.py": "import hydra\n"
            + TRAINER.split("config =")[0]
            + main
            + re.sub(r"(?m)^(?=.)", "    ", body)
            + "main()\n",
            "conf/config.yaml": "defaults:\n  - data: small\nlr: 0.1\nsize: 2\n",
            "conf/data/small.yaml": "batch: ${size}\n",
            "conf/data/large.yaml": "batch: 100\n",
        }
    )
    assert [batch(project, *words) for words in ([], ["--set=data=large"], ["--set=size=3"])] == [64, 3200, 96]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--ranks", "0"], '--ranks takes a whole number from 1 to 16777216, and not "0"'),
        (["--ranks", "2.5"], '--ranks takes a whole number from 1 to 16777216, and not "2.5"'),
        (["--ranks", "9" * 30], "--ranks takes a whole number"),
        (["--set", "lr"], '--set takes NAME=VALUE, and not "lr"'),
        (["--set", "bacth=3"], '--set: unknown setting "bacth"; did you mean "batch"?'),
        (["--set", "data.batch=many"], "--set data.batch: it takes a number"),
        (["--output-format", "sarif"], 'unknown --output-format value "sarif"'),
        (["--since", "main"], "--since main: "),
    ],
)
def test_a_bad_flag_gets_one_clear_line(project, words, complaint):
    done = project("explain", *words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert complaint in done.stderr


def test_a_file_that_trains_nothing_says_so(project):
    project.write({"plot.py": "print(1)\n"})
    done = project("explain", "plot.py")
    assert (done.returncode, done.stdout) == (0, "Saw no training program.\n")
    assert done.stderr.startswith("plot.py: no training program: ")


def test_a_missing_file_is_trouble(project):
    done = project("explain", "train.py", "gone.py")
    assert done.returncode == 2 and done.stdout.startswith("train.py: ") and "gone.py: " in done.stderr


def test_a_folder_gives_one_recipe_for_each_program(project):
    project.write({"more/tune.py": TRAINER, "more/helper.py": "def double(x):\n    return 2 * x\n"})
    assert [recipe["path"] for recipe in recipes(project)] == ["more/tune.py", "train.py"]


def test_a_named_library_is_explained_through_its_script(project):
    head, loop = TRAINER.split("for epoch", 1)
    library = "import torch\ndef fit(model, optimizer, sampler, loader):\n" + re.sub(
        r"(?m)^(?=.)", "    ", "for epoch" + loop
    )
    project.write(
        {"train.py": head + "from loop import fit\nfit(model, optimizer, sampler, loader)\n", "loop.py": library}
    )
    assert [recipe["path"] for recipe in recipes(project, "loop.py")] == ["train.py"]


def test_a_notebook_names_its_cells(project):
    cells = [{"cell_type": "code", "metadata": {}, "source": part} for part in re.split(r"(?=for epoch)", TRAINER)]
    project.write({"train.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})})
    assert re.search(
        r"1 x the mean over the global batch +train.ipynb:cell 2:5\n", project("explain", "train.ipynb").stdout
    )


def test_pasted_code_comes_from_standard_input(ranklint):
    (recipe,) = recipes(ranklint, "-", stdin=TRAINER.split("\n", 6)[6])
    assert recipe["lines"]["gradient"]["values"] == {"scale": 1}
    assert recipe["notes"][0].startswith("assuming that `dist` is torch.distributed")


def test_since_prints_only_what_has_changed(project):
    project.write({"same.py": TRAINER.replace('config["data"]["batch"]', "8"), "old.py": TRAINER})
    commit(project.folder)
    assert project("explain", "--since=HEAD").stdout == "No recipe has changed, in 3 training programs.\n"
    project.write({"base.yaml": "# moved down\n" + PROJECT["base.yaml"].replace("16", "32")})
    (project.folder / "old.py").rename(project.folder / "new.py")
    new, changed, gone = project("explain", "--since=HEAD").stdout.split("\n\n")
    assert new.startswith("new.py: PyTorch, DDP, W ranks; new\n  batch ")
    assert changed == (
        "train.py: global batch 512 -> 1,024; rate unchanged\n"
        "- batch       512 samples a step = 16 x 32 ranks\n"
        "+ batch       1,024 samples a step = 32 x 32 ranks  base.yaml:4 (default)"
    )
    assert gone == "old.py: no longer a training program\n"
    new, changed, gone = recipes(project, "--since=HEAD")
    assert (new["change"], gone["change"], list(changed["lines"])) == ("new", "gone", ["batch"])
    assert changed["lines"]["batch"]["before"]["values"]["samples"] == 512


def test_since_sees_a_changed_launch(project):
    commit(project.folder)
    project.write({"run.sh": PROJECT["run.sh"].replace("4", "8")})
    assert (
        "32 ranks -> PyTorch, DDP, 64 ranks; global batch 512 -> 1,024; rate unchanged"
        in project("explain", "--since=HEAD").stdout
    )


def test_users_text_stays_text(ranklint):
    name = "a`b|<img src=x>[c](d)@e\x1b[31m\n# f.py"
    key = "<b>|`*_x"
    ranklint.write({name: TRAINER.replace('config["lr"]', f'config["{key}"]')})
    markdown = ranklint("explain", "--output-format=markdown").stdout
    rows = [row for row in markdown.splitlines() if row.startswith("|")]
    assert len(rows) == 10 and {row.count("|") for row in rows} == {4}
    assert "<b>" in markdown and "<img" in markdown
    assert not re.search(r"[<\[@*`]", re.sub(r"`[^`\n]+`", "", markdown))
    text = ranklint("explain").stdout
    assert "\x1b" not in markdown + text and text.count("\n") == 9
    assert recipes(ranklint)[0]["path"] == name


def test_colour_marks_what_is_unknown(project):
    project.write({"train.py": TRAINER.replace("in loader", "in config.batches()")})
    assert re.search(r"\x1b\[[0-9;]*33munknown", project("explain", "--color=always").stdout)


def test_the_readme_shows_real_output(ranklint):
    shutil.copytree(REPOSITORY / "examples", ranklint.folder / "examples")
    blocks = re.findall(r"```console\n\$ ranklint (.*)\n([^$]*?)```", (REPOSITORY / "README.md").read_text())
    blocks += re.findall(r"```console\n\$ ranklint (.*)\n([^$]*?)```", (REPOSITORY / "docs/explain.md").read_text())
    assert {command.split()[0] for command, _ in blocks} == {"check", "explain"}
    for command, output in blocks:
        assert output in ranklint(*command.split()).stdout
