"""What `check` says of how much it saw."""

import json

import pytest

SCRIPT = """\
import torch
import torch.distributed as dist
import vendor
from torch.utils.data import DataLoader, DistributedSampler

dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 2))
optimizer = torch.optim.SGD(model.parameters(), lr=vendor.rate)
sampler = DistributedSampler(vendor.data)
loader = DataLoader(vendor.data, sampler=sampler)
for epoch in range(10):
    sampler.set_epoch(epoch)
    for x, y in loader:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
"""
STEPLESS = SCRIPT.replace("optimizer.step()", "vendor.advance(optimizer)")
ALL_SEEN = dict.fromkeys(["model", "data", "backward", "sync", "step", "scale"], True)
ENGINE = """\
import torch

def train(model, optimizer, loader):
    for x, y in loader:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()
"""


def programs(ranklint, *words):
    return {program["path"]: program for program in ranklint.report(*words)["programs"]}


def test_a_plain_script_is_whole(ranklint):
    ranklint.write({"run.py": SCRIPT})
    assert ranklint.report()["programs"] == [{"path": "run.py", "whole": True, "seen": ALL_SEEN, "lost": []}]
    done = ranklint("check", "--require-whole")
    assert (done.returncode, done.stdout) == (0, "No findings. Saw 1 of 1 training program whole.\n")


@pytest.mark.parametrize(
    ("old", "new", "missing", "line", "rule"),
    [
        ("optimizer.step()", "vendor.advance(optimizer)", {"step"}, 17, "missing-zero-grad"),
        ("optimizer.step()", "vendor.advance(optimizer) if vendor.args.amp else None", {"step"}, 17, "scaler-protocol"),
        ("loss.backward()", "vendor.descend(loss)", {"backward"}, 16, "double-reduction"),
        ("model(x)", "vendor.run(model, x)", {"model"}, 15, "train-in-eval-mode"),
        ("torch.nn.parallel.DistributedDataParallel", "vendor.replicate", {"sync"}, 7, "missing-gradient-sync"),
        ("for x, y in loader:", "for x, y in [vendor.next_batch()]:", {"data"}, 15, "unsharded-data"),
    ],
)
def test_each_hidden_part_is_named_with_its_place(ranklint, old, new, missing, line, rule):
    ranklint.write({"run.py": SCRIPT.replace(old, new)})
    [program] = ranklint.report()["programs"]
    assert not program["whole"]
    assert {part for part, seen in program["seen"].items() if not seen} - {"scale"} == missing
    worst = program["lost"][0]
    assert (worst["path"], worst["line"]) == ("run.py", line)
    assert rule in worst["rules"] and "model-paths" in worst["help"]


def test_a_whole_program_lists_the_places_that_silenced_a_rule(ranklint):
    ranklint.write({"run.py": SCRIPT.replace("sampler.set_epoch(epoch)", "vendor.begin(sampler)")})
    [program] = ranklint.report()["programs"]
    assert program["whole"]
    assert [(loss["line"], loss["rules"]) for loss in program["lost"]] == [(12, ["missing-set-epoch"])]
    assert "silences" not in ranklint("check").stdout
    assert "; silences missing-set-epoch" in ranklint("check", "--verbose").stdout


def test_one_hidden_step_of_two_is_enough(ranklint):
    second = "critic = torch.optim.SGD(torch.nn.Linear(2, 1).parameters(), lr=1)\nfor epoch"
    ranklint.write({"run.py": SCRIPT.replace("for epoch", second) + "        vendor.advance(critic)\n"})
    assert not programs(ranklint)["run.py"]["seen"]["step"]


def test_batches_that_the_program_cuts_itself_are_seen(ranklint):
    cut = "for x, y in zip(torch.load('x').split(8), torch.load('y').split(8)):"
    ranklint.write({"run.py": SCRIPT.replace("for x, y in loader:", cut)})
    assert programs(ranklint)["run.py"]["seen"]["data"]


def test_the_text_says_what_was_missed_and_what_to_do(ranklint):
    ranklint.write({"a.py": SCRIPT, "b.py": STEPLESS})
    done = ranklint("check")
    summary, program, remedy = done.stdout.splitlines()
    assert (done.returncode, summary) == (0, "No findings. Saw 1 of 2 training programs whole.")
    assert program == "b.py: did not see the optimizer's step (b.py:17: its code is not in sight)"
    assert remedy.startswith("help: ")
    assert ranklint("check", "-q").stdout == ""


def test_a_long_list_is_cut_unless_it_is_asked_for(ranklint):
    ranklint.write({f"s{n}.py": STEPLESS for n in range(13)})
    assert "... and 3 more" in ranklint("check").stdout
    for flag in "--verbose", "--require-whole":
        assert ranklint("check", flag).stdout.count("did not see") == 13


def test_only_selected_rules_are_said_to_be_silenced(ranklint):
    ranklint.write({"run.py": STEPLESS})
    assert programs(ranklint, "--select", "missing-zero-grad")["run.py"]["lost"][0]["rules"] == ["missing-zero-grad"]


def test_a_library_is_a_program_only_while_no_script_trains_through_it(ranklint):
    ranklint.write({"engine.py": ENGINE})
    assert not programs(ranklint)["engine.py"]["seen"]["sync"]
    start = SCRIPT.partition("for epoch")[0]
    ranklint.write({"run.py": f"import engine\n{start}engine.train(model, optimizer, loader)\n"})
    for words in [], ["engine.py"], ["run.py"]:
        assert {path: program["whole"] for path, program in programs(ranklint, *words).items()} == {"run.py": True}


def test_a_script_that_only_means_to_train_is_a_program(ranklint):
    start = "import torch.distributed as dist\nimport vendor\ndist.init_process_group('gloo')\n"
    ranklint.write(
        {
            "pretrain.py": start + "vendor.go()\n",
            "launch.py": start + "trainer = vendor.build()\ntrainer.train()\n",
            "convert.py": start + "vendor.go()\n",
        }
    )
    found = programs(ranklint)
    assert {path: program["lost"][0]["line"] for path, program in found.items()} == {"launch.py": 4, "pretrain.py": 3}
    assert not any(program["whole"] for program in found.values())


@pytest.mark.parametrize(
    ("setting", "words", "code"),
    [
        ("false", [], 0),
        ("false", ["--require-whole"], 1),
        ("true", [], 1),
        ("true", ["--exit-zero"], 0),
        ("true", ["good"], 0),
        ('["good/*.py"]', [], 0),
        ('["bad"]', [], 1),
        ('["good/run.py", "blind.py"]', [], 1),
        ('["good/run.py", "blind.py"]', ["good"], 0),
        ('"yes"', [], 2),
    ],
)
def test_require_whole(ranklint, setting, words, code):
    ranklint.write({"good/run.py": SCRIPT, "bad/run.py": STEPLESS, "blind.py": "import vendor\nvendor.go()\n"})
    ranklint.write({"ranklint.toml": f"require-whole = {setting}"})
    done = ranklint("check", "-q", *words)
    assert done.returncode == code
    assert ("it must be seen whole" in done.stderr) == (code == 1 or "--exit-zero" in words)


def test_sarif_and_github_tell_it_too(ranklint):
    ranklint.write({"a.py": SCRIPT, "b.py": STEPLESS})
    for words, level in ([], "warning"), (["--require-whole"], "error"):
        [run] = json.loads(ranklint("check", "--output-format", "sarif", *words).stdout)["runs"]
        [note] = run["invocations"][0]["toolExecutionNotifications"]
        assert (note["level"], note["properties"]) == (level, programs(ranklint)["b.py"])
    assert ranklint("check", "--output-format", "github", "--require-whole").stdout.startswith("::error file=b.py,")


def test_findings_in_files_that_were_not_named_are_counted(ranklint, buggy):
    ranklint.write({"lib.py": buggy, "run.py": "import lib, vendor\nlib.train(vendor.net, vendor.data, vendor.rate)\n"})
    assert ranklint.report("run.py")["elsewhere"] == [{"path": "lib.py", "count": 1}]
    done = ranklint("check", "run.py")
    assert done.returncode == 0
    assert done.stdout.startswith("No findings in the named files, and 1 elsewhere.")
    assert "lib.py: 1 finding lies here" in done.stdout
    assert ranklint.report()["elsewhere"] == ranklint.report("run.py", "--exclude", "lib.py")["elsewhere"] == []
    ranklint("check", "--write-baseline", "known.json")
    assert ranklint.report("run.py", "--baseline", "known.json")["elsewhere"] == []


def test_a_search_that_was_cut_short_says_so(ranklint):
    ranklint.write({"run.py": SCRIPT})
    for n in range(5001):
        (ranklint.folder / "images" / str(n)).mkdir(parents=True)
    assert "run.py: partly checked: only the first 5,000 folders" in ranklint("check", "run.py").stderr
    ranklint.write({".gitignore": "images"})
    assert ranklint("check", "run.py").stderr == ""


def test_a_limit_in_an_imported_file_is_told(ranklint):
    helper = f"x = {'(' * 300}1{')' * 300}\n"
    ranklint.write({"run.py": f"from helper import x\nprint(x)\n{SCRIPT}", "helper.py": helper})
    assert ranklint.report()["skipped"] == [{"path": "helper.py", "reason": "nested too deeply on line 1"}]


def test_steps_beyond_the_limit_are_told(ranklint):
    ranklint.write({"run.py": SCRIPT + "optimizer.step()\n" * 130})
    assert "run.py: did not check all of it" in ranklint("check").stdout
    reasons = [loss["reason"] for loss in programs(ranklint)["run.py"]["lost"]]
    assert sum("too many steps" in reason for reason in reasons) == 2
