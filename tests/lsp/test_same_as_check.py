"""With every file of a fixture open, the server shows what `ranklint check` reports."""

import json
import shutil
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
SUFFIXES = (".py", ".ipynb", ".c", ".cpp", ".cu", ".h")
SITUATIONS = sorted(
    path for path in FIXTURES.glob("*/*") if path.suffix in SUFFIXES or (path.is_dir() and path.name != "__pycache__")
)
SEVERITIES = {1: "error", 2: "warning", 3: "advice"}


def open_all(editor):
    """The path and the cell that each URI stands for."""
    places = {}
    for path in sorted(path for path in editor.folder.rglob("*") if path.suffix in SUFFIXES):
        name = str(path.relative_to(editor.folder))
        if path.suffix != ".ipynb":
            editor.open(name, path.read_bytes().decode("utf-8-sig", errors="replace"))
            places[editor.uri(name)] = name, None
            continue
        cells, items = [], []
        for number, cell in enumerate(json.loads(path.read_bytes())["cells"], start=1):
            uri = f"cell:{number}/{name}"
            places[uri] = name, number
            cells.append({"kind": 2 if cell["cell_type"] == "code" else 1, "document": uri})
            items.append(editor.item(uri, "".join(cell["source"]), "python"))
        notebook = {"uri": editor.uri(name), "notebookType": "jupyter-notebook", "version": 1, "cells": cells}
        editor.notify("notebookDocument/didOpen", notebookDocument=notebook, cellTextDocuments=items)
    return places


def as_in_json(editor, uri, position):
    text = editor.texts[uri]
    offset = editor.offset(text, position)
    return position.line + 1, offset - text.rfind("\n", 0, offset)


@pytest.mark.asyncio
@pytest.mark.parametrize("situation", SITUATIONS, ids=lambda path: str(path.relative_to(FIXTURES)))
async def test_fixture(start, ranklint, situation):
    if situation.is_dir():
        shutil.copytree(situation, ranklint.folder, dirs_exist_ok=True)
    else:
        shutil.copy(situation, ranklint.folder)
    editor = await start(pulls=True)
    places = open_all(editor)
    checked = [
        (
            (each["path"], each["cell"]),
            (each["line"], each["column"]),
            (each["end_line"], each["end_column"]),
            (each["rule"], each["severity"], each["message"]),
            [(note["path"], note["line"], note["column"], note["message"]) for note in each["notes"]],
        )
        for each in ranklint.report(".")["findings"]
    ]
    served = [
        (
            place,
            as_in_json(editor, uri, each.range.start),
            as_in_json(editor, uri, each.range.end),
            (each.code, SEVERITIES[each.severity], each.message),
            [
                (places[at.uri][0], *as_in_json(editor, at.uri, at.range.start), message)
                for at, message in ((note.location, note.message) for note in each.related_information)
            ],
        )
        for uri, place in places.items()
        for each in await editor.pulled(uri)
    ]
    assert sorted(served) == sorted(checked)
