"""Data flows one way through the stages. These tests hold the #include lines to it, through any chain of headers."""

import re
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
LAYERS = [
    *(f"analyzer/{name}" for name in ("base", "source", "ir", "python", "c", "trace", "recipe")),
    *(f"analyzer/interp/{name}" for name in ("core", "python", "training", "memory")),
    *(f"analyzer/{name}" for name in ("interp", "report", "fix")),
    "rules",
    *(f"analyzer/{name}" for name in ("driver", "verify", "lsp", "cli")),
]


def files_in(folder):
    files = sorted((REPOSITORY / folder).rglob("*.[ch]"))
    assert files, f"{folder} has no C files"
    return files


def reached_from(path):
    """Every header that `path` comes to include: ours by their paths from the root, others as written."""
    reached, pending = set(), [path]
    while pending:
        current = pending.pop()
        for name in INCLUDE.findall(current.read_text()):
            places = (folder / name for folder in (current.parent, REPOSITORY / "analyzer", REPOSITORY))
            header = next((place.resolve() for place in places if place.is_file()), None)
            shown = str(header.relative_to(REPOSITORY)) if header else name
            if header and shown not in reached:
                pending.append(header)
            reached.add(shown)
    return reached


def breaches(files, forbidden):
    return [(path.name, name) for path in files for name in sorted(reached_from(path)) if name.startswith(forbidden)]


def test_tree_sitter_stays_in_the_front_end_and_the_readers_of_toml_and_shell():
    allowed = {*files_in("analyzer/python"), *(REPOSITORY / "analyzer/source" / name for name in ("toml.c", "shell.c"))}
    assert breaches(allowed, "tree_sitter/")
    assert breaches({*files_in("analyzer"), *files_in("rules")} - allowed, "tree_sitter/") == []


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_before_it(layer):
    later = LAYERS[LAYERS.index(layer) + 1 :]
    own = [path for path in files_in(layer) if path.parent == REPOSITORY / layer]
    assert [(path.name, name) for path in own for name in reached_from(path) if str(Path(name).parent) in later] == []


def test_every_folder_is_a_layer():
    assert {str(path.parent.relative_to(REPOSITORY)) for path in files_in("analyzer")} | {"rules"} == set(LAYERS)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("analyzer/trace", ("analyzer/python/", "analyzer/c/")),
        ("analyzer/interp", ("analyzer/python/", "analyzer/c/")),
        ("rules", ("analyzer/ir/", "analyzer/python/", "analyzer/c/", "analyzer/interp/")),
    ],
)
def test_wall(folder, forbidden):
    assert breaches(files_in(folder), forbidden) == []


def test_rules_ask_the_trace_about_unseen_code():
    assert [path.name for path in files_in("rules") if re.search(r"EVENT_ESCAPE|EVENT_WATCH", path.read_text())] == []


def test_checks_report_through_the_policy():
    checks = [path for path in files_in("rules") if "const Rule " in path.read_text() and ".check" in path.read_text()]
    assert checks
    assert [path.name for path in checks if re.search(r"findings_add|->severity =", path.read_text())] == []
