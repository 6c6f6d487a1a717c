"""Versions from lock and requirements files, seen through a finding that only an early Keras gets."""

import json
from pathlib import Path

import pytest

PROGRAM = Path(__file__).resolve().parents[2] / "fixtures/missing-global-average/default_reduction_keras_2/train.py"


@pytest.fixture
def is_early(ranklint):
    def check(files, *words):
        ranklint.write({"app/train.py": PROGRAM.read_text(), **files})
        return bool(ranklint.flagged("app", "--select", "missing-global-average", *words))

    return check


def lock(*packages):
    return "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n\n' for name, version in packages)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(
            (name, lock(("abc", "1.0"), ("keras", "3.5.0")))
            for name in ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
        ),
        ("uv.lock", lock(("tensorflow", "2.15.1")).replace("\n", "\r\n")),
        (
            "Pipfile.lock",
            json.dumps({"_meta": {"a": 6}, "default": {"keras": {"hashes": ["x"], "version": "==3.5.0"}}}),
        ),
        ("requirements.txt", "# keras==3.15\n-r base.txt\nKeras == 3.5.0 \\\n  --hash=sha256:00"),
        ("requirements-gpu.txt", "tensorflow-gpu==1.15"),
        ("app/requirements.txt", "tensorflow[and-cuda]~=2.15.0; python_version < '3.12'"),
        ("requirements.txt", "tensorflow_cpu>=2.15, <2.16\r\n"),
        ("pyproject.toml", '[project]\ndependencies = ["numpy", "keras==3.5.*"]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = { version = "~2.15" }'),
        ("environment.yml", "dependencies:\n  - conda-forge::tensorflow=2.15\n  - pytorch=2.1"),
        ("environment.yaml", "dependencies:\n  - pip:\n    - keras==3.5"),
        ("ranklint.toml", 'framework-versions.tensorflow = "2.15"'),
    ],
)
def test_pin_is_read(is_early, name, text):
    assert is_early({name: text})
    assert not is_early({}, "--isolated")


@pytest.mark.parametrize(
    "text",
    [
        "tensorflow",
        "tensorflow>=2.15",
        "tensorflow~=2.15",
        "tensorflow==2.*",
        "tensorflow>=2.14,<2.16",
        "tensorflow==2.16.1",
        "tensorflow-addons==2.15",
        "tensorflow==2.15\nkeras==3.15",
        "keras==3.5; python_version < '3.11'\nkeras==3.15; python_version >= '3.11'",
        "keras==99999999999999999999.1\n\0",
    ],
)
def test_loose_or_disputed_version_is_unknown(is_early, text):
    assert not is_early({"requirements.txt": text})


def test_settings_win_over_a_lock_and_that_over_requirements(is_early):
    assert not is_early({"requirements.txt": "keras==3.5", "uv.lock": lock(("keras", "3.15.0"))})
    assert is_early({"ranklint.toml": 'framework-versions.keras = "3.5"'})


def test_broken_files_say_nothing(is_early):
    assert is_early(
        {"Pipfile.lock": '{"default": {"keras": {"', "pyproject.toml": "[", "environment.yml": "- keras=3.5"}
    )


@pytest.mark.parametrize(("bound", "is_reported"), [(">=4.46.0", True), (">=4.56.2", False), ("", False)])
def test_a_lower_bound_admits_the_versions_that_never_divide(ranklint, bound, is_reported):
    script = (
        "from transformers import Trainer, TrainingArguments\n\nclass Own(Trainer):\n"
        "    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):\n"
        "        return model(inputs['pairs']).logits.mean()\n\n"
        "Own(args=TrainingArguments(gradient_accumulation_steps=4)).train()\n"
    )
    ranklint.write({"train.py": script, "requirements.txt": f"transformers{bound}\n"})
    assert ("unscaled-accumulation" in ranklint("check", "--exit-zero", ".").stdout) == is_reported
