"""The recipe as a code lens on the training loop, and on hover."""

import pytest

pytestmark = pytest.mark.asyncio


async def lenses(editor, name):
    found = await editor.request("textDocument/codeLens", name)
    return [(editor.text_at(name, lens.range), lens.command.title) for lens in found]


async def hover(editor, name, part):
    return await editor.request("textDocument/hover", name, position=editor.range_of(name, part)["start"])


async def test_the_lens_stands_on_the_loop_and_follows_edits(start, correct):
    editor = await start()
    editor.open("train.py", correct.replace("sampler=sampler", "8, sampler=sampler"))
    assert await lenses(editor, "train.py") == [("for x, y in loader:", "global batch 8*W; gradient 1 x the mean")]
    editor.edit("train.py", "loss.backward()", "(loss / dist.get_world_size()).backward()")
    assert await lenses(editor, "train.py") == [("for x, y in loader:", "global batch 8*W; gradient 1/W x the mean")]


@pytest.mark.parametrize("markdown", [True, False])
async def test_hover_gives_the_whole_recipe(start, correct, markdown):
    editor = await start(markdown=markdown)
    editor.open("train.py", correct)
    text = (await hover(editor, "train.py", "in loader")).contents.value
    assert ("| data | `split over the ranks" if markdown else "  data        split over the ranks") in text
    assert "validation" in text
    assert await hover(editor, "train.py", "optimizer.step") is None


async def test_a_finding_on_the_loop_comes_before_the_recipe(start, buggy):
    editor = await start()
    editor.open("train.py", buggy)
    text = (await hover(editor, "train.py", "in loader")).contents.value
    assert text.startswith("warning: every epoch") and "the same order each epoch" in text


async def test_a_script_whose_loop_is_elsewhere_has_it_on_its_first_line(start, ranklint, correct):
    script = "from loop import train\nimport torch\ntrain(torch.nn.Linear(2, 2), [], 0.1)\n"
    ranklint.write({"loop.py": correct, "main.py": script})
    editor = await start()
    editor.open("main.py")
    editor.open("loop.py")
    title = "global batch W; gradient 1 x the mean"
    assert await lenses(editor, "main.py") == [("from loop import train", title)]
    assert await lenses(editor, "loop.py") == [("for x, y in loader:", f"main.py: {title}")]


async def test_a_file_that_trains_nothing_has_none_and_a_setting_turns_them_off(start, correct):
    editor = await start()
    editor.open("plot.py", "print(1)\n")
    editor.open("train.py", correct)
    assert await lenses(editor, "plot.py") == []
    editor.notify("workspace/didChangeConfiguration", settings={"ranklint": {"codeLens": False}})
    assert await lenses(editor, "train.py") == []
