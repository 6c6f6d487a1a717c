"""`autocast-unsafe-loss` under the real autocast: a CPU allows the loss, and only CUDA refuses it."""

import json
from pathlib import Path

import pytest

BUGGY = """\
import torch
from torch import nn

torch.manual_seed(0)
x, y = torch.randn(32, 6).to("cuda"), torch.rand(32, 3).to("cuda")
model = nn.Linear(6, 3).to("cuda")
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
losses = []
for step in range(10):
    optimizer.zero_grad()
    with torch.autocast("cuda"):
        loss = nn.functional.binary_cross_entropy(torch.sigmoid(model(x)), y)
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
"""


@pytest.fixture
def programs(ranklint):
    """The bug, ranklint's own fix of it, and the same training in single precision."""
    ranklint.write({"train.py": BUGGY})
    assert [finding["rule"] for finding in ranklint.report()["findings"]] == ["autocast-unsafe-loss"]
    assert ranklint.report("--fix")["findings"] == []
    oracle = BUGGY.replace('autocast("cuda")', 'autocast("cuda", enabled=False)')
    return [BUGGY, (ranklint.folder / "train.py").read_text(), oracle]


def test_only_cuda_refuses_the_loss_and_the_fix_trains(runtime, pytorch, programs):
    device = runtime.backend
    on_device = [program.replace('"cuda"', f'"{device}"') for program in programs]
    bug, fix, oracle = json.loads(pytorch(Path(__file__).with_name("run_programs.py"), stdin=json.dumps(on_device)))
    assert isinstance(oracle, list) and oracle[-1] < oracle[0], oracle
    assert fix == pytest.approx(oracle, abs=0.01)
    if device == "cuda":
        assert "unsafe to autocast" in bug
    else:
        assert bug == pytest.approx(oracle, abs=0.01)
