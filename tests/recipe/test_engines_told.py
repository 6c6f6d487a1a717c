"""An engine's less usual arguments change its recipe, or make a line unknown."""

import json

import pytest

START = """\
import torch
from torch.utils.data import DataLoader, TensorDataset
data = TensorDataset(torch.zeros(64, 4), torch.zeros(64))
model = torch.nn.Linear(4, 2)
"""
LIGHTNING = """\
import lightning as L
class Module(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = model
    def training_step(self, batch, index):
        return torch.nn.functional.cross_entropy(self.layer(batch[0]), batch[1])
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)
L.Trainer(devices=4, strategy="ddp", %s).fit(Module(), DataLoader(data, 8))
"""
TRANSFORMERS = """\
from transformers import Trainer, TrainingArguments
optimizers = (torch.optim.SGD(model.parameters(), 0.1), None)
Trainer(model=model, args=TrainingArguments("out"), train_dataset=data, optimizers=optimizers).train()
"""
PRETRAINED = """\
from transformers import AutoModel, Trainer, TrainingArguments
Trainer(AutoModel.from_pretrained("base"), TrainingArguments("out"), train_dataset=data).train()
"""
DEEPSPEED = """\
import deepspeed
engine, _, loader, _ = deepspeed.initialize(model=model, training_data=data, config="engine.json")
for x, y in loader:
    engine.backward(torch.nn.functional.cross_entropy(engine(x), y))
    engine.step()
"""
COMPOSER = """\
from composer import Trainer
from composer.utils import dist
loader = DataLoader(data, 8, sampler=dist.get_sampler(data))
Trainer(model=model, train_dataloader=loader, eval_dataloader=loader, precision="amp_bf16").fit()
"""


@pytest.mark.parametrize(
    ("program", "topic", "text"),
    [
        (
            LIGHTNING % "callbacks=[L.pytorch.callbacks.GradientAccumulationScheduler({0: 8, 4: 2})]",
            "batch",
            "32*A samples a step = 8 x A passes x 4 ranks; A is unknown",
        ),
        (
            LIGHTNING % "gradient_clip_val=0.5, gradient_clip_algorithm='value'",
            "gradient",
            "1 x the mean over the global batch; each value clipped at 0.5",
        ),
        (
            LIGHTNING % "plugins=[L.pytorch.plugins.MixedPrecision('16-mixed', 'cuda')]",
            "precision",
            "unknown: no autocast or cast was seen",
        ),
        (TRANSFORMERS, "schedule", "linear; advanced once a step"),
        (
            TRANSFORMERS.replace('"out"', '"out", deepspeed="engine.json"'),
            "schedule",
            "unknown: the settings that choose it were not seen",
        ),
        (DEEPSPEED, "data", "split over the ranks"),
        (PRETRAINED, "gradient", "1 x the mean of the ranks' losses; clipped at 1"),
        (COMPOSER, "precision", "bfloat16 autocast"),
        (COMPOSER, "validation", "eval mode; run by the engine"),
    ],
    ids=[
        "accumulation",
        "clipping",
        "plugin",
        "no schedule",
        "schedule in a file",
        "own loader",
        "no accumulation",
        "named precision",
        "evaluators",
    ],
)
def test_line(ranklint, program, topic, text):
    ranklint.write({"train.py": START + program})
    (recipe,) = json.loads(ranklint("explain", "--output-format=json", "--ranks=4").stdout)["recipes"]
    assert recipe["lines"][topic]["text"] == text
