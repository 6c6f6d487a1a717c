import asyncio
import signal

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled
from pytest_lsp import client_capabilities

pytestmark = pytest.mark.asyncio
SET_EPOCH = ["missing-set-epoch"]
LOOP = "        for x, y"
MENDED_LOOP = "        sampler.set_epoch(epoch)\n" + LOOP


async def test_a_finding_is_pushed_with_its_rule_severity_and_notes(start, ranklint, buggy):
    ranklint.write({"train.py": buggy})
    editor = await start()
    editor.open("train.py")
    [found] = await editor.pushed("train.py")
    [checked] = ranklint.report("train.py")["findings"]
    assert (found.code, found.source, found.message) == ("missing-set-epoch", "ranklint", checked["message"])
    assert found.severity == types.DiagnosticSeverity.Warning
    assert [note.message for note in found.related_information] == [note["message"] for note in checked["notes"]]
    assert editor.text_at("train.py", found.related_information[0].location.range) == "DistributedSampler(dataset)"
    editor.close("train.py")
    await editor.pushed("train.py", [])


async def test_an_editor_that_pulls_gets_nothing_pushed(start, buggy):
    editor = await start(pulls=True)
    assert editor.server.capabilities.diagnostic_provider.inter_file_dependencies
    editor.open("train.py", buggy)
    assert await editor.codes("train.py") == SET_EPOCH
    editor.edit("train.py", LOOP, MENDED_LOOP)
    assert await editor.codes("train.py") == []
    assert editor.published == []


@pytest.mark.parametrize("name", ["neovim@v0.11", "emacs@v29", "visual-studio-code@v1"])
async def test_an_editor_that_cannot_be_asked_to_pull_again_gets_pushes(start, buggy, name):
    announced = client_capabilities(name)
    announced.workspace.did_change_configuration = None
    editor = await start(announced=announced)
    editor.open("train.py", buggy)
    await editor.pushed("train.py", SET_EPOCH)
    assert not (announced.text_document.diagnostic and editor.server.capabilities.diagnostic_provider)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_positions_and_edits(start, buggy, encoding, line_end):
    editor = await start(encoding=encoding)
    assert editor.server.capabilities.position_encoding == encoding
    text = buggy.replace("    sampler = ", '    é = "🚂𝛼"; sampler = ').replace("x, y in", "x, y, 𝑧 in")
    editor.open("my train.py", text.replace("\n", line_end))
    for old, new in [("🚂𝛼", "🚂🚃𝛼"), ("𝛼", ""), ('"; sampler', f'"{line_end}    ü = "😀"; sampler'), ("𝑧", "𝑧𝑧")]:
        editor.edit("my train.py", old, new)
        [found] = await editor.pushed("my train.py")
        assert editor.text_at("my train.py", found.range) == f"for x, y, {'𝑧𝑧' if old == '𝑧' else '𝑧'} in loader"
        assert editor.text_at("my train.py", found.related_information[0].location.range).startswith("DistributedS")
    [fix, *_] = await editor.actions("my train.py", "in loader")
    before = editor.texts[editor.uri("my train.py")]
    assert await editor.edited_by(fix) == {
        editor.uri("my train.py"): before.replace(LOOP, MENDED_LOOP.replace("\n", line_end))
    }


async def test_the_changes_of_one_notification_apply_in_order(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    first = editor.change_of("train.py", LOOP, "        sampler.set_\n" + LOOP)
    editor.send_changes("train.py", first, editor.change_of("train.py", ".set_", ".set_epoch(epoch)"))
    assert await editor.pushed("train.py") == []
    editor.replace("train.py", buggy)
    await editor.pushed("train.py", SET_EPOCH)


async def test_the_editor_has_decoded_the_text_already(start, buggy):
    editor = await start()
    editor.open("old.py", "# coding: latin-1\n" + buggy.replace("x, y in", "x, y, é in"))
    [found] = await editor.pushed("old.py")
    assert editor.text_at("old.py", found.range) == "for x, y, é in loader"


async def test_an_edit_refreshes_the_other_open_files(start, ranklint, split):
    ranklint.write(split)
    editor = await start()
    editor.open("engine.py")
    editor.open("train.py")
    [found] = await editor.pushed("engine.py")
    assert found.related_information[0].location.uri == editor.uri("train.py")
    editor.edit("train.py", "        run_epoch", "        sampler.set_epoch(epoch)\n        run_epoch")
    await editor.pushed("engine.py", [])
    editor.close("train.py")  # unsaved, so the disk counts again
    await editor.pushed("engine.py", SET_EPOCH)


async def test_an_editor_that_pulls_is_asked_to_pull_again(start, ranklint, split):
    ranklint.write(split)
    editor = await start(pulls=True)
    editor.open("engine.py")
    editor.open("train.py")
    assert await editor.codes("engine.py") == SET_EPOCH
    editor.edit("train.py", "        run_epoch", "        sampler.set_epoch(epoch)\n        run_epoch")
    await editor.until(lambda: editor.client.diagnostic_refresh_count)
    assert await editor.codes("engine.py") == []


async def test_files_that_are_only_buffers_import_each_other(start, split):
    editor = await start()
    editor.open("train.py", split["train.py"])
    assert await editor.codes("train.py") == []
    editor.open("engine.py", split["engine.py"])
    assert await editor.codes("engine.py") == SET_EPOCH


async def test_an_import_that_is_typed_makes_an_entry_point(start, ranklint, split):
    ranklint.write(split)
    editor = await start()
    editor.open("train.py", split["train.py"].replace("from engine", "from engin"))
    editor.open("engine.py")
    assert await editor.codes("engine.py") == []
    editor.edit("train.py", "engin", "engine")
    assert await editor.codes("engine.py") == SET_EPOCH


async def test_a_finding_in_a_closed_file_shows_while_its_note_is_open(start, ranklint, split):
    ranklint.write(split)
    editor = await start()
    editor.open("train.py")
    await editor.pushed("engine.py", SET_EPOCH)
    editor.close("train.py")
    await editor.pushed("engine.py", [])


async def test_no_stale_result_is_published(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    for _ in range(40):
        editor.edit("train.py", LOOP, MENDED_LOOP)
        editor.edit("train.py", MENDED_LOOP, LOOP)
    await editor.pushed("train.py", SET_EPOCH)
    versions = [params.version for params in editor.published]
    assert versions == sorted(set(versions))
    assert [len(params.diagnostics) for params in editor.published] == [version % 2 for version in versions]


@pytest.mark.parametrize("sends_whole_text", [False, True])
async def test_half_typed_code_moves_the_findings_and_changes_nothing_else(start, buggy, sends_whole_text):
    editor = await start()
    editor.open("train.py", buggy)
    assert await editor.codes("train.py") == SET_EPOCH
    typed = "    sampler = "
    for key in '(\n        "🚂", [1,\n        2':
        if sends_whole_text:
            editor.replace("train.py", editor.texts[editor.uri("train.py")].replace(typed, typed + key, 1))
        else:
            editor.edit("train.py", typed, typed + key)
        typed += key
        [found] = await editor.pushed("train.py")
        assert (found.code, editor.text_at("train.py", found.range)) == ("missing-set-epoch", "for x, y in loader")
    assert await editor.actions("train.py", "in loader") == []


async def test_half_typed_code_does_not_clear_another_files_findings(start, ranklint, split):
    ranklint.write(split)
    editor = await start()
    editor.open("engine.py")
    editor.open("train.py")
    assert await editor.codes("engine.py") == SET_EPOCH
    editor.edit("train.py", "    sampler = Distr", "\n\n    sampler = (Distr")
    [found] = await editor.pulled("engine.py")
    assert found.related_information[0].location.range.start.line == 12
    editor.edit("train.py", "Sampler(dataset)", "Sampler(dataset, shuffle=False))")
    assert await editor.codes("engine.py") == []


async def test_only_a_save_by_the_user_ends_the_wait_for_whole_code(start, ranklint, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    assert await editor.codes("train.py") == SET_EPOCH
    editor.edit("train.py", "sampler = Distr", "sampler = = Distr")
    editor.notify("textDocument/willSave", textDocument={"uri": editor.uri("train.py")}, reason=2)
    editor.save("train.py")
    assert await editor.codes("train.py") == SET_EPOCH
    editor.save("train.py")
    assert await editor.codes("train.py") == ranklint.flagged("train.py") == []


async def test_a_file_that_is_opened_with_a_syntax_error_is_checked_as_it_is(start, buggy):
    editor = await start()
    editor.open("train.py", buggy + "\nx = = 1\n")
    assert await editor.codes("train.py") == SET_EPOCH
    editor.edit("train.py", LOOP, MENDED_LOOP)
    assert await editor.codes("train.py") == []


async def test_comments_move_the_findings_and_ignore_comments_count(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    assert await editor.codes("train.py") == SET_EPOCH
    editor.edit("train.py", LOOP, "\n        # 🚂\n" + LOOP)
    [found] = await editor.pushed("train.py")
    assert (found.range.start.line, editor.text_at("train.py", found.range)) == (14, "for x, y in loader")
    [fix, *_] = await editor.actions("train.py", "in loader")
    assert "sampler.set_epoch(epoch)\n" in (await editor.edited_by(fix))[editor.uri("train.py")]
    editor.edit("train.py", "🚂", "ranklint: ignore[missing-set-epoch]")
    assert await editor.pushed("train.py") == []


async def test_a_lone_name_moves_the_findings_and_a_lone_keyword_counts(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    assert await editor.codes("train.py") == SET_EPOCH
    editor.edit("train.py", LOOP, "        continu\n" + LOOP)
    [found] = await editor.pushed("train.py")
    assert (found.range.start.line, editor.text_at("train.py", found.range)) == (13, "for x, y in loader")
    editor.edit("train.py", "continu", "continue")
    assert await editor.pushed("train.py") == []


@pytest.mark.parametrize("name", ["main.c", "main.cpp", "main.cu"])
async def test_c(start, in_c, name):
    editor = await start()
    editor.open(name, in_c)
    await editor.pushed(name, ["unawaited-collective"])
    editor.edit(name, "  printf", "  MPI_Wait(&request, MPI_STATUS_IGNORE);\n  printf")
    assert await editor.pushed(name) == []


async def test_half_typed_c(start, in_c):
    editor = await start()
    editor.open("main.c", in_c)
    [before] = await editor.pushed("main.c")
    for old, new in [("  MPI_Iallreduce(", "  if (\n  MPI_Iallreduce("), ("  if (\n", "  int x = 1 +* /\n")]:
        editor.edit("main.c", old, new)
        [found] = await editor.pushed("main.c")
        assert (found.code, found.range.start.line) == (before.code, before.range.start.line + 1)


@pytest.mark.parametrize("folders", [(".",), ()])
async def test_an_edit_to_a_header_refreshes_the_file_that_includes_it(start, ranklint, in_c, folders):
    header = "static void finish(MPI_Request *request) {}\n"
    program = in_c.replace("\nint main", '#include "sync.h"\nint main')
    ranklint.write({"sync.h": header, "main.c": program.replace("  printf", "  finish(&request);\n  printf")})
    editor = await start(folders=folders)
    editor.open("main.c")
    await editor.pushed("main.c", ["unawaited-collective"])
    editor.open("sync.h")
    editor.edit("sync.h", "{}", "{ MPI_Wait(request, MPI_STATUS_IGNORE); }")
    await editor.pushed("main.c", [])


@pytest.mark.parametrize("name", ["untitled:Untitled-1", "script"])
async def test_python_is_known_by_its_language_where_it_has_no_extension(start, buggy, name):
    editor = await start()
    editor.open(name, buggy)
    await editor.pushed(name, SET_EPOCH)


async def test_other_texts_have_no_findings(start, buggy):
    editor = await start()
    editor.open("notes.md", buggy, "markdown")
    editor.open("binary.py", buggy + "\0")
    assert await editor.codes("notes.md") == await editor.codes("binary.py") == []
    editor.edit("binary.py", "\0", "")
    assert await editor.codes("binary.py") == SET_EPOCH


async def test_a_file_that_cannot_be_checked_does_not_pass_for_clean(start, server_environment, in_c):
    server_environment["RANKLINT_LIBCLANG"] = "/nowhere/libclang.so"
    editor = await start()
    editor.open("main.c", in_c)
    assert await editor.pushed("main.c") == []
    editor.edit("main.c", "{1, 2", "{0, 2")
    assert await editor.pushed("main.c") == []
    [message] = editor.client.messages
    assert "main.c: not checked" in message.message and "libclang" in message.message


async def test_a_cancelled_pull(start, slow):
    editor = await start(pulls=True)
    editor.client._server.send_signal(signal.SIGSTOP)  # or it might answer while the client is still writing
    editor.open("train.py", slow)
    params = editor.typed("textDocument/diagnostic", {"textDocument": {"uri": editor.uri("train.py")}})
    pull = asyncio.create_task(editor.client.protocol.send_request_async("textDocument/diagnostic", params, "pull"))
    await asyncio.sleep(0)  # lets it be sent
    editor.notify("$/cancelRequest", id="pull")
    editor.client._server.send_signal(signal.SIGCONT)
    with pytest.raises(JsonRpcRequestCancelled):
        await pull
    assert set(await editor.codes("train.py")) == set(SET_EPOCH)


async def test_findings_outlast_the_shedding_of_names(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    for turn in range(4):
        editor.replace("train.py", buggy + "".join(f"{'n' * 1000}_{turn}_{i} = 1\n" for i in range(600)))
        await editor.pushed("train.py", SET_EPOCH)
