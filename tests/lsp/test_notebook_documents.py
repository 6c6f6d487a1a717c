import pytest

pytestmark = pytest.mark.asyncio
SET_EPOCH = ["missing-set-epoch"]
MARKUP, CODE = 1, 2
SET_UP = """\
%pip install torch
import torch
from torch.utils.data import DataLoader, DistributedSampler
torch.distributed.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=rate)
name = "🚂"; sampler = DistributedSampler(dataset)
loader = DataLoader(dataset, sampler=sampler)"""
LOOP = """\
for epoch in range(10):
    for x, y in loader:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()"""
FIXED_LOOP = LOOP.replace("    for x", "    sampler.set_epoch(epoch)\n    for x")


def open_notebook(editor, cells):
    editor.notify(
        "notebookDocument/didOpen",
        notebookDocument={
            "uri": editor.uri("my run.ipynb"),
            "notebookType": "jupyter-notebook",
            "version": 1,
            "cells": [{"kind": kind, "document": uri} for uri, kind, _ in cells],
        },
        cellTextDocuments=[editor.item(uri, text) for uri, _, text in cells],
    )


def change(editor, **cells):
    identifier = {"uri": editor.uri("my run.ipynb"), "version": 2}
    editor.notify("notebookDocument/didChange", notebookDocument=identifier, change={"cells": cells})


def edit(editor, uri, old, new):
    change(editor, textContent=[{"changes": [editor.change_of(uri, old, new)], "document": editor.next_version(uri)}])


async def started(start, **options):
    editor = await start(**options)
    cells = [("cell:title", MARKUP, "# for ("), ("cell:set-up", CODE, SET_UP.replace("\n", "\r\n"))]
    open_notebook(editor, [*cells, ("cell:loop", CODE, LOOP)])
    return editor


async def test_a_finding_lies_in_its_cell(start):
    editor = await started(start)
    [found] = await editor.pushed("cell:loop")
    note = found.related_information[0].location
    assert editor.text_at("cell:loop", found.range) == "for x, y in loader"
    assert (note.uri, editor.text_at(note.uri, note.range)) == ("cell:set-up", "DistributedSampler(dataset)")
    assert await editor.pushed("cell:set-up") == []
    assert "averaged over ranks" in "".join((await editor.hints("cell:loop")).values())
    hover = await editor.request("textDocument/hover", "cell:loop", position={"line": 1, "character": 17})
    assert "# missing-set-epoch" in hover.contents.value
    identifier = {"uri": editor.uri("my run.ipynb")}
    editor.notify("notebookDocument/didSave", notebookDocument=identifier)
    editor.notify("notebookDocument/didClose", notebookDocument=identifier, cellTextDocuments=[{"uri": "cell:loop"}])
    await editor.pushed("cell:loop", [])


async def test_an_edit_in_one_cell_refreshes_the_others_once_it_is_whole(start):
    editor = await started(start)
    await editor.pushed("cell:loop", SET_EPOCH)
    edit(editor, "cell:set-up", "Sampler(dataset)", "Sampler(dataset, shuffle=False")
    assert await editor.codes("cell:loop") == SET_EPOCH
    edit(editor, "cell:set-up", "shuffle=False", "shuffle=False)")
    await editor.pushed("cell:loop", [])


async def test_cells_come_go_move_and_change_their_kind(start):
    editor = await started(start)

    def splice(start, count, uris, **rest):
        cells = [{"kind": CODE, "document": uri} for uri in uris]
        change(editor, structure={"array": {"start": start, "deleteCount": count, "cells": cells}, **rest})

    splice(2, 0, ["cell:new"], didOpen=[editor.item("cell:new", "loader = []")])
    await editor.pushed("cell:loop", [])
    splice(1, 2, ["cell:new", "cell:set-up"])
    await editor.pushed("cell:loop", SET_EPOCH)
    change(editor, data=[{"kind": MARKUP, "document": "cell:set-up"}])
    await editor.pushed("cell:loop", [])
    change(editor, data=[{"kind": CODE, "document": "cell:set-up"}])
    await editor.pushed("cell:loop", SET_EPOCH)
    splice(3, 1, [], didClose=[{"uri": "cell:loop"}])
    await editor.pushed("cell:loop", [])
    splice(7, 1, [])
    [message] = await editor.until(lambda: editor.client.messages)
    assert "outside the notebook" in message.message


async def test_fixes(start):
    editor = await started(start)
    fix, ignore, fix_all = await editor.actions("cell:loop", "in loader")
    [all_cells] = await editor.actions("cell:set-up", "import", ["notebook.source.fixAll"])
    for action in fix, fix_all, all_cells:
        assert await editor.edited_by(action) == {"cell:loop": FIXED_LOOP}
    assert "loader:  # ranklint: ignore[missing-set-epoch]\n" in (await editor.edited_by(ignore))["cell:loop"]


async def test_cells_are_pushed_until_the_editor_pulls_for_one(start):
    editor = await started(start, pulls=True)
    await editor.pushed("cell:loop", SET_EPOCH)
    assert await editor.codes("cell:loop") == SET_EPOCH
    await editor.pushed("cell:loop", [])


async def test_a_script_that_a_cell_writes(start, buggy):
    editor = await start()
    open_notebook(editor, [("cell:script", CODE, "%%writefile train.py\n" + buggy)])
    for old, new in [("train.py", "train.py"), ("train.py", "tune.py"), ("tune.py", "train.py")]:
        edit(editor, "cell:script", old, new)
        [found] = await editor.pushed("cell:script")
        assert editor.text_at("cell:script", found.range) == "for x, y in loader"


async def test_a_notebook_as_jupyterlab_sends_it(start, ranklint, split):
    ranklint.write({"work/engine.py": split["engine.py"]})
    editor = await start()
    editor.open(".virtual_documents/work/run.ipynb", split["train.py"], "python")
    await editor.pushed("work/engine.py", SET_EPOCH)
    editor.replace(".virtual_documents/work/run.ipynb", f"{SET_UP}\n\n\n{LOOP}\n")
    [found] = await editor.pushed(".virtual_documents/work/run.ipynb")
    assert editor.text_at(".virtual_documents/work/run.ipynb", found.range) == "for x, y in loader"
