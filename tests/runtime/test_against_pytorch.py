"""One rank against PyTorch. test_trainer.py carries the result over to several ranks."""

import json
from pathlib import Path

import pytest

TOLERANCE = 1e-5
SETTINGS = {
    "sgd": {"rate": 0.1},
    "momentum": {"rate": 0.05, "momentum": 0.9},
    "adam": {"rate": 0.01, "optimizer": "adam"},
    "accumulation-and-loss-scale": {"rate": 0.1, "accumulate": 4, "loss-scale": 1000},
    "eval-mode": {"rate": 0.1, "no-train-mode": ""},
    "token-mean": {"rate": 0.1, "accumulate": 2, "sequence": 8, "noise": "shared"},
    "mean-of-token-means": {"rate": 0.1, "accumulate": 2, "sequence": 8, "token-count": "pass"},
    "short-schedule": {"rate": 0.1, "schedule": 36, "advances": 2},
    "incomplete-resume": {"rate": 0.01, "optimizer": "adam", "resume-after": 1, "restore": "weights"},
}


@pytest.fixture(scope="module")
def comparisons(runtime, pytorch):
    runs = []
    for settings in SETTINGS.values():
        flags = " ".join(f"--{name} {value}" for name, value in settings.items())
        runs.append({"settings": settings, "records": runtime.train(1, f"--dump --samples 96 --epochs 3 {flags}")})
    replays = json.loads(pytorch(Path(__file__).with_name("replay_in_pytorch.py"), stdin=json.dumps(runs)))
    return {name: (run["records"], replay) for name, run, replay in zip(SETTINGS, runs, replays, strict=True)}


@pytest.mark.parametrize("name", SETTINGS)
def test_every_step_and_the_final_model_match(comparisons, name):
    records, replay = comparisons[name]
    steps = [record for record in records if record["event"] == "step"]
    assert len(steps) == 36 // SETTINGS[name].get("accumulate", 1)
    pairs = [(records[-1][part], replay[part]) for part in ("parameters", "statistics")]
    for ours, theirs in zip(steps, replay["steps"], strict=True):
        pairs += [(ours["gradients"], theirs["gradients"]), ([ours["loss"]], [theirs["loss"]])]
    worst = max(abs(a - b) for ours, theirs in pairs for a, b in zip(ours, theirs, strict=True))
    print(f"{name}: largest error {worst:.2g}")
    assert worst < TOLERANCE
