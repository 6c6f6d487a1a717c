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
        ("from {folder}.trainers.plain import PlainTrainer", "PlainTrainer"),
    ],
)
def test_script_is_seen_whole(ranklint, imports, picked):
    script = SCRIPT.format(imports.format(folder=ranklint.folder.name), picked)
    package = {"trainers/__init__.py": "from .plain import PlainTrainer\n", "trainers/plain.py": TRAINER}
    ranklint.write({"train.py": script, **package})
    assert [(each["path"], each["whole"]) for each in ranklint.report()["programs"]] == [("train.py", True)]
