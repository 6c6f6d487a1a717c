"""Data flows one way through the stages. These tests hold the #include lines to it, through any chain of headers."""

import re
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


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


def test_tree_sitter_stays_in_the_front_end_and_the_toml_reader():
    allowed = {*files_in("analyzer/python"), REPOSITORY / "analyzer/source/toml.c"}
    assert breaches(allowed, "tree_sitter/")
    assert breaches({*files_in("analyzer"), *files_in("rules")} - allowed, "tree_sitter/") == []


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("analyzer/interp", ("rules/", "analyzer/report/", "analyzer/python/", "analyzer/cli/")),
        ("rules", ("analyzer/ir/", "analyzer/python/", "analyzer/interp/", "analyzer/cli/")),
    ],
)
def test_wall(folder, forbidden):
    assert breaches(files_in(folder), forbidden) == []
