"""The table in docs/frameworks.md has a tick exactly where a fixture expects that rule and uses that framework."""

import re
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent


def imports(*packages):
    return rf"^\s*(?:import|from) (?:{'|'.join(packages)})\b"


FRAMEWORKS = {
    "FSDP": imports(r"torch\.distributed\.(?:fsdp|_composable)"),
    "XLA": imports("torch_xla"),
    "Accelerate": imports("accelerate"),
    "Lightning": imports("lightning", "lightning_fabric", "pytorch_lightning"),
    "Transformers": imports("transformers"),
    "DeepSpeed": imports("deepspeed"),
    "Horovod": imports("horovod"),
    "Ray": imports("ray"),
    "mpi4py": imports("mpi4py"),
    "JAX": imports("jax", "flax"),
    "C": r"^#include\b",
}
# The others build on these, so they count only where they are used alone.
BASES = {"PyTorch": imports("torch"), "TensorFlow": imports("tensorflow", "keras", "tf_keras")}


def ticks_in_fixtures():
    for situation in (REPOSITORY / "fixtures").glob("*/*"):
        files = [path for path in (situation, *situation.rglob("*")) if path.is_file()]
        text = "\n".join(path.read_text(errors="replace") for path in files)
        on_top, bases = (
            [name for name, pattern in group.items() if re.search(pattern, text, re.MULTILINE)]
            for group in (FRAMEWORKS, BASES)
        )
        for rule in re.findall(r"(?:#|//)\s*expect:\s*([a-z-]+)", text):
            yield from ((rule, framework) for framework in on_top or bases)


def table():
    page = (REPOSITORY / "docs/frameworks.md").read_text()
    heading, _, *rows = re.search(r"^\| Rule \|.*\n(?:\|.*\n)+", page, re.MULTILINE)[0].splitlines()
    columns, *cells = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in (heading, *rows))
    return {row[0]: dict(zip(columns[1:], row[1:], strict=True)) for row in cells}


def test_it_has_every_rule_and_every_framework():
    assert set(table()) == {page.stem for page in (REPOSITORY / "rules").glob("*.md")} - {"unused-ignore"}
    for row in table().values():
        assert set(row) == {*FRAMEWORKS, *BASES}
        assert set(row.values()) <= {"✓", ""}


def test_ticks_and_fixtures_agree():
    ticked = {(rule, framework) for rule, row in table().items() for framework, cell in row.items() if cell}
    shown = {(rule, framework) for rule, framework in ticks_in_fixtures() if rule != "unused-ignore"}
    assert not ticked - shown, "no fixture backs these ticks"
    assert not shown - ticked, "these have a fixture, but no tick"
