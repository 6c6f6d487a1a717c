"""Each number in the recipe of each program in recipes/ is what that program does on two ranks."""

import json
import os
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
RANKS, SAMPLES = 2, 64
# Each takes seconds to import its framework, so the ordinary run has only these.
ALWAYS = {"ddp_with_options", "accelerate_accumulating"}
RUNS = [(path.stem, {}) for path in sorted((HERE / "recipes").glob("*.py"))]
RUNS.append(("ddp_with_options", {"batch-size": 2, "accumulate": 4, "lr": 0.1, "epochs": 2, "clip": 0, "amp": True}))


def figures_of(seen):
    first = seen["steps"][0]
    copies = 1 if seen["split"] else RANKS
    return {
        "samples": len(first["samples"]) * copies,
        "per_rank": seen["per_rank"],
        "passes": len(first["samples"]) * copies / (seen["per_rank"] * RANKS),
        "scale": first["scale"],
        **{name: seen[name] for name in ("clip", "rate", "length", "advances") if name in seen},
    }


def check_data(text, seen):
    assert text.startswith("split over the ranks" if seen["split"] else "not split")
    steps = [step["samples"] for step in seen["steps"]]
    in_an_epoch = SAMPLES // len(steps[0])
    if "a new order" in text:
        assert steps[0] != steps[in_an_epoch]
    elif "the same order" in text:
        assert steps[0] == steps[in_an_epoch] != list(range(len(steps[0])))
    else:
        assert "does not shuffle" in text and steps[0] == list(range(len(steps[0])))


def check_torch(lines, seen):
    precision = lines["precision"]["text"]
    assert ("bfloat16" in precision) == (seen["computes"] == "torch.bfloat16")
    assert ("bfloat16 weights" in precision) == (seen["weights"] == "torch.bfloat16")
    saving = lines["checkpoint"]["text"].split(";")[0]
    assert {part for part in ("model", "optimizer", "schedule") if part in saving} == set(seen["saved"])
    assert lines["validation"]["text"].startswith("eval mode" if seen["validation"] else "none")
    assert not any(seen["validation"])
    assert all(line["known"] for line in lines.values())


@pytest.mark.parametrize(("name", "settings"), RUNS, ids=[name + "-set" * bool(given) for name, given in RUNS])
def test_recipe_is_true(ranklint, engines, name, settings):
    if (name not in ALWAYS or settings) and "RANKLINT_STEPS" not in os.environ:
        pytest.skip("`make test-frameworks` runs it")
    program = shutil.copy(HERE / "recipes" / f"{name}.py", ranklint.folder)
    words = [f"--set={key}={value}" for key, value in settings.items()]
    (recipe,) = json.loads(ranklint("explain", "--ranks=2", "--output-format=json", *words).stdout)["recipes"]
    lines = recipe["lines"]
    options = [f"--{key}" if value is True else f"--{key}={value}" for key, value in settings.items()]
    seen = json.loads(engines(HERE / "measure_recipe.py", program, *options).splitlines()[-1])

    said = {name: value for line in lines.values() for name, value in line["values"].items()}
    measured = figures_of(seen)
    # A loader's length is not known, and so neither is a count of steps that rests on it.
    assert set(measured) - {"length", "advances"} <= set(said)
    tolerance = 0.02 if seen.get("computes") == "torch.bfloat16" else 1e-4
    assert said == pytest.approx({name: measured[name] for name in said}, rel=tolerance)
    assert lines["rate"]["text"].lower().endswith("; " + seen["optimizer"].lower())
    assert lines["schedule"]["text"].startswith("constant") == ("length" not in seen)
    check_data(lines["data"]["text"], seen)
    if "computes" in seen:
        check_torch(lines, seen)
    print(name, said)
