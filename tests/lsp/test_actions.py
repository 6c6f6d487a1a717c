"""Code actions, hover and inlay hints."""

import pytest
from pygls.exceptions import JsonRpcException

pytestmark = pytest.mark.asyncio
FIX_ALL = "source.fixAll.ranklint"


@pytest.mark.parametrize(("resolves", "versioned"), [(True, True), (False, False)])
async def test_a_fix_is_offered_and_leaves_the_servers_text_alone(start, buggy, correct, resolves, versioned):
    editor = await start(resolves=resolves, versioned=versioned)
    editor.open("train.py", buggy)
    fix, ignore, fix_all = await editor.actions("train.py", "for x, y")
    assert [fix.kind, ignore.kind, fix_all.kind] == ["quickfix", "quickfix", FIX_ALL]
    assert fix.is_preferred and fix.diagnostics[0].code == "missing-set-epoch"
    assert (fix.edit is None) == resolves
    assert await editor.edited_by(fix) == await editor.edited_by(fix_all) == {editor.uri("train.py"): correct}
    assert await editor.codes("train.py") == ["missing-set-epoch"]


async def test_only_the_kinds_that_are_asked_for_and_the_lines_findings(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    for only, kinds in [(["source"], [FIX_ALL]), (["source.fixAll"], [FIX_ALL]), (["source.fix"], [])]:
        assert [action.kind for action in await editor.actions("train.py", "for x, y", only)] == kinds
    assert await editor.actions("train.py", "import torch", ["quickfix"]) == []


@pytest.mark.parametrize("is_open", [True, False])
async def test_a_fix_in_another_file(start, ranklint, split, is_open):
    ranklint.write({name: text.replace("\n", "\r\n") for name, text in split.items()})
    editor = await start()
    editor.open("engine.py")
    if is_open:
        editor.open("train.py")
    [fix, *_] = await editor.actions("engine.py", "in loader")
    edited = await editor.edited_by(fix)
    ranklint("check", "--fix")
    assert edited == {editor.uri("train.py"): (ranklint.folder / "train.py").read_bytes().decode()}


async def test_fix_all_makes_every_safe_fix_and_no_unsafe_one(start, ranklint, buggy, summing):
    text = buggy + buggy.replace("def train", "def tune") + summing.replace("def train", "def sum_up")
    ranklint.write({"train.py": text})
    editor = await start()
    editor.open("train.py")
    [unsafe, _] = await editor.actions("train.py", summing.partition("world = ")[2], ["quickfix"])
    assert unsafe.title.endswith("(unsafe)") and not unsafe.is_preferred
    [fix_all] = await editor.actions("train.py", "import", [FIX_ALL])
    [fixed] = (await editor.edited_by(fix_all)).values()
    ranklint("check", "--fix")
    assert fixed == (ranklint.folder / "train.py").read_text() and fixed.count("set_epoch") == 2
    editor.replace("train.py", fixed)
    assert await editor.codes("train.py") == ["missing-global-average"]
    assert await editor.actions("train.py", "import", [FIX_ALL]) == []


async def test_a_fix_that_its_analysis_does_not_bear_out_is_refused(start, ranklint, buggy):
    deaf = "class Deaf(DistributedSampler):\n    def set_epoch(self, epoch):\n        pass\n\n\ndef train"
    ranklint.write({"train.py": buggy.replace("= DistributedSampler", "= Deaf").replace("def train", deaf)})
    assert "not fixed[missing-set-epoch]: the finding would remain" in ranklint("check", "--diff").stderr
    editor = await start()
    editor.open("train.py")
    [ignore] = await editor.actions("train.py", "in loader", ["quickfix"])
    assert ignore.title.endswith("ignore on this line")
    eager = await start(resolves=False)
    eager.open("train.py")
    assert [action.title for action in await eager.actions("train.py", "in loader")] == [
        "ranklint (missing-set-epoch): ignore on this line"
    ]


async def test_a_fix_is_unsafe_where_check_says_so(start, ranklint, buggy):
    program = buggy.replace("optimizer.zero_grad()", "pass").replace(
        "optimizer.step()", "if ready():\n                optimizer.step()"
    )
    ranklint.write({"train.py": program})
    [fix] = [found["fix"] for found in ranklint.report()["findings"] if found["rule"] == "missing-zero-grad"]
    editor = await start()
    editor.open("train.py")
    [action, _] = await editor.actions("train.py", "optimizer.step", ["quickfix"])
    assert (fix["applicability"], action.title[-8:], action.is_preferred) == ("unsafe", "(unsafe)", False)


async def test_a_fix_for_an_older_text_is_refused(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    [fix, *_] = await editor.actions("train.py", "in loader")
    editor.edit("train.py", "range(10)", "range(20)")
    with pytest.raises(JsonRpcException) as refusal:
        await editor.edited_by(fix)
    assert refusal.value.code == -32801


@pytest.mark.parametrize(
    ("written", "ignored"),
    [
        ("in loader:", "in loader:  # ranklint: ignore[missing-set-epoch]"),
        ("in loader:  # noqa", "in loader:  # noqa  # ranklint: ignore[missing-set-epoch]"),
        ("in loader:  # ranklint: ignore[a] why", "in loader:  # ranklint: ignore[a, missing-set-epoch] why"),
        ("in loader \\\n:", "in loader \\\n:  # ranklint: ignore[missing-set-epoch]"),
    ],
)
async def test_ignore_on_this_line(start, buggy, written, ignored):
    editor = await start()
    editor.open("train.py", buggy.replace("in loader:", written))
    [_, ignore, *_] = await editor.actions("train.py", "in loader", ["quickfix"])
    [text] = (await editor.edited_by(ignore)).values()
    assert text == buggy.replace("in loader:", ignored)
    editor.replace("train.py", text)
    assert await editor.codes("train.py") == (["unused-ignore"] if "[a]" in written else [])


async def test_actions_in_c(start, in_c):
    editor = await start()
    editor.open("main.c", in_c)
    fix, ignore = await editor.actions("main.c", "printf", ["quickfix"])
    texts = [(await editor.edited_by(action))[editor.uri("main.c")] for action in (fix, ignore)]
    assert "MPI_Wait(&request" in texts[0] and "]);  // ranklint: ignore[unawaited-collective]\n" in texts[1]
    for text in texts:
        editor.replace("main.c", text)
        assert await editor.codes("main.c") == []


@pytest.mark.parametrize("markdown", [True, False])
async def test_hover_gives_the_rules_page(start, ranklint, buggy, markdown):
    editor = await start(markdown=markdown)
    editor.open("train.py", buggy)
    hover = await editor.request("textDocument/hover", "train.py", position=editor.range_of("train.py", "in lo")["end"])
    assert hover.contents.kind == ("markdown" if markdown else "plaintext")
    assert ranklint("rule", "missing-set-epoch").stdout in hover.contents.value
    assert editor.text_at("train.py", hover.range) == "for x, y in loader"
    assert await editor.request("textDocument/hover", "train.py", position={"line": 0, "character": 0}) is None


async def test_inlay_hints_show_the_ledger(start, summing):
    editor = await start()
    editor.open("train.py", summing.replace("loss = ", "𝛼 = loss = "))
    assert await editor.hints("train.py") == {
        "𝛼 = loss = torch.nn.functional.cross_entropy(model(x), y)": "/ b: mean over the batch",
        "dist.all_reduce(parameter.grad)": "x W: summed over ranks",
        "optimizer.step()": "= W x the global mean's gradient",
    }
    editor.edit("train.py", "        optimizer.step", "            parameter.grad /= world\n        optimizer.step")
    hints = await editor.hints("train.py")
    assert (hints["parameter.grad /= world"], hints["optimizer.step()"]) == ("/ W", "= 1 x the global mean's gradient")
    part = await editor.request("textDocument/inlayHint", "train.py", range=editor.range_of("train.py", "all_reduce"))
    assert [hint.label for hint in part] == ["x W: summed over ranks"]


async def test_inlay_hints_can_be_switched_off(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    await editor.pushed("train.py")
    assert (await editor.hints("train.py"))["loss.backward()"] == "x 1: averaged over ranks"
    editor.notify("workspace/didChangeConfiguration", settings={"ranklint": {"inlayHints": False}})
    await editor.until(lambda: editor.hint_refreshes)
    assert await editor.hints("train.py") == {}


async def test_one_hint_tells_that_a_program_was_not_seen_whole(start, correct):
    editor = await start()
    editor.open("train.py", "import vendor\n" + correct.replace("optimizer.step()", "vendor.advance(optimizer)"))
    hint = "ranklint did not see the optimizer's step (train.py:19: its code is not in sight)"
    assert await editor.hints("train.py") == {"vendor.advance(optimizer)": hint}
    editor.edit("train.py", "vendor.advance(optimizer)", "optimizer.step()")
    assert not any("did not see" in label for label in (await editor.hints("train.py")).values())
