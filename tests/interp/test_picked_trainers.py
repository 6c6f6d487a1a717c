"""A trainer that a setting picks by its name is followed."""

import pytest

TRAINER = """\
import torch
class PlainTrainer:
    def __init__(self):
        self.net = torch.nn.Linear(2, 2)
        self.optimizer = torch.optim.SGD(self.net.parameters())
    def train(self):
        for x in torch.utils.data.DataLoader(torch.randn(8, 2)):
            self.optimizer.zero_grad()
            self.net(x).sum().backward()
            self.optimizer.step()
"""
SCRIPT = """\
import argparse
{}
args = argparse.ArgumentParser().parse_args()
{}().train()
"""


@pytest.mark.parametrize(
    ("imports", "picked"),
    [
        ("import trainers", "getattr(trainers, args.kind)"),
        ("from trainers import PlainTrainer", "globals()[args.trainer]"),
        ("from trainers import PlainTrainer", "eval(args.trainer)"),
    ],
)
def test_script_is_seen_whole(ranklint, imports, picked):
    script = SCRIPT.format(imports, picked)
    package = {"trainers/__init__.py": "from .plain import PlainTrainer\n", "trainers/plain.py": TRAINER}
    ranklint.write({"train.py": script, **package})
    assert [(each["path"], each["whole"]) for each in ranklint.report()["programs"]] == [("train.py", True)]


def test_a_base_that_leaves_the_step_to_its_subclass(ranklint):
    trainers = TRAINER.replace("            self.net(x).sum().backward()\n", "            self.learn_from(x)\n")
    trainers += """\
    def learn_from(self, x):
        pass
class Summing(PlainTrainer):
    def learn_from(self, x):
        self.net(x).sum().backward()
"""
    script = SCRIPT.format("from plugins import find_class", "trainer = find_class(args.kind)()\ntrainer")
    ranklint.write({"train.py": script.replace("trainer()", "trainer"), "trainers.py": trainers})
    assert [(each["path"], each["whole"]) for each in ranklint.report()["programs"]] == [("train.py", True)]


def test_an_optimizer_of_an_unseen_class_whose_groups_depend_on_data(ranklint):
    script = """\
import torch, transformers
from helpers import pick_optimizer
class Tuner(transformers.Trainer):
    def create_optimizer(self):
        optimizer_cls = pick_optimizer(self.args)
        batch = next(iter(torch.utils.data.DataLoader(self.train_dataset)))
        groups = [{"params": list(self.model.parameters()), "lr": 1 / batch.std()}]
        self.optimizer = optimizer_cls(groups)
model = transformers.AutoModel.from_pretrained("base")
Tuner(model=model, args=transformers.TrainingArguments()).train()
"""
    ranklint.write({"train.py": script})
    trace = ranklint("trace", "train.py").stdout
    assert " step optimizer" in trace and "forward optimizer_cls" not in trace


@pytest.mark.parametrize("for_type_checkers", ["typing.TYPE_CHECKING", '__name__ == "__main__"'])
def test_a_package_that_loads_its_trainers_on_demand(ranklint, for_type_checkers):
    package = f"""\
import importlib, typing
def __getattr__(name):
    globals()[name] = getattr(importlib.import_module(".plain", __name__), name)
    return globals()[name]
if {for_type_checkers}:
    from .plain import PlainTrainer
"""
    script = SCRIPT.format("import trainers", "getattr(trainers, args.kind)")
    ranklint.write({"train.py": script, "trainers/__init__.py": package, "trainers/plain.py": TRAINER})
    assert [(each["path"], each["whole"]) for each in ranklint.report()["programs"]] == [("train.py", True)]


@pytest.mark.parametrize(
    ("folder", "is_the_package"), [("kit", True), ("kit-main", True), ("kit-demo", False), ("toolkit", False)]
)
def test_a_project_that_is_itself_the_package(ranklint, folder, is_the_package):
    script = SCRIPT.format("from kit.trainers.plain import PlainTrainer", "PlainTrainer")
    ranklint.write({f"{folder}/train.py": script, f"{folder}/trainers/plain.py": TRAINER, f"{folder}/.git/HEAD": ""})
    assert ("backward" in ranklint("trace", "train.py", cwd=folder).stdout) == is_the_package
