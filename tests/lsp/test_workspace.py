"""Folders, settings and the disk."""

import random

import pytest

pytestmark = pytest.mark.asyncio
SET_EPOCH = ["missing-set-epoch"]


async def test_each_folder_has_its_own_settings_and_imports(start, ranklint, split):
    (ranklint.folder / ".git").rmdir()
    for folder in "a", "b", "c":
        ranklint.write({f"{folder}/engine.py": split["engine.py"], f"{folder}/scripts/train.py": split["train.py"]})
    ranklint.write({"b/ranklint.toml": 'ignore = ["missing-set-epoch"]'})
    editor = await start(folders=["a", "b"])
    for folder in "a", "b", "c":
        editor.open(f"{folder}/engine.py")
    assert [await editor.codes(f"{folder}/engine.py") for folder in "abc"] == [SET_EPOCH, [], []]
    added, removed = ([{"uri": editor.uri(folder), "name": folder}] for folder in "ca")
    editor.notify("workspace/didChangeWorkspaceFolders", event={"added": added, "removed": removed})
    await editor.pushed("c/engine.py", SET_EPOCH)
    await editor.pushed("a/engine.py", [])


async def test_with_no_workspace_only_the_open_file_and_its_imports_count(start, ranklint, split):
    ranklint.write(split)
    editor = await start(folders=[])
    editor.open("engine.py")
    assert await editor.codes("engine.py") == []
    editor.close("engine.py")
    editor.open("train.py")
    await editor.pushed("engine.py", SET_EPOCH)
    ranklint.write({"engine.py": "def run_epoch(*arguments): ...\n"})
    editor.save("train.py")
    await editor.pushed("engine.py", [])


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ({"ignore": ["missing-set-epoch"]}, []),
        ({"select": ["double-reduction"]}, []),
        ({"select": ["double-reduction"], "extendSelect": ["missing-set-epoch"]}, SET_EPOCH),
        ({"exclude": ["scripts"]}, []),
        ({"configuration": "other.toml"}, []),
        ({"configuration": None, "select": []}, SET_EPOCH),
    ],
)
async def test_settings_at_the_start(start, ranklint, buggy, settings, codes):
    ranklint.write({"other.toml": 'exclude = ["train.py"]'})
    editor = await start(settings=settings)
    editor.open("scripts/train.py", buggy)
    assert await editor.codes("scripts/train.py") == codes
    assert editor.client.messages == []


async def test_build_path(start, ranklint, in_c):
    program = in_c.replace("  printf", "#ifdef WAITS\n  MPI_Wait(&request, MPI_STATUS_IGNORE);\n#endif\n  printf")
    database = f'[{{"directory": "{ranklint.folder}", "file": "main.c", "command": "cc -DWAITS main.c"}}]'
    ranklint.write({"main.c": program, "build/compile_commands.json": database})
    editor = await start()
    editor.open("main.c")
    await editor.pushed("main.c", ["unawaited-collective"])
    editor.notify("workspace/didChangeConfiguration", settings={"ranklint": {"buildPath": "build"}})
    await editor.pushed("main.c", [])


async def test_settings_are_fetched_for_each_folder_and_again_when_they_change(start, buggy):
    editor = await start(folders=["a", "b"], configuration={"b": {"ignore": SET_EPOCH}})
    editor.open("a/train.py", buggy)
    editor.open("b/train.py", buggy)
    await editor.pushed("a/train.py", SET_EPOCH)
    await editor.pushed("b/train.py", [])
    editor.client.set_configuration({}, section="ranklint", scope_uri=editor.uri("b"))
    editor.notify("workspace/didChangeConfiguration", settings=None)
    await editor.pushed("b/train.py", SET_EPOCH)


@pytest.mark.parametrize(
    ("settings", "file", "complaint"),
    [
        ({"inlayHint": False}, "", 'unknown editor setting "inlayHint"; did you mean "inlayHints"?'),
        ({"select": "ALL"}, "", 'the editor setting "select" must be a list of strings'),
        ({"ignore": ["missing-set-epok"]}, "", 'did you mean "missing-set-epoch"?'),
        ({"buildPath": "nowhere"}, "", "compile_commands.json"),
        ({}, "lr_scaling = 'linear'", 'ranklint: ranklint.toml:1: unknown setting "lr_scaling"'),
    ],
)
async def test_bad_settings_are_shown_once_and_left_out(start, ranklint, buggy, settings, file, complaint):
    ranklint.write({"ranklint.toml": file})
    editor = await start(settings=settings)
    for name in "train.py", "tune.py":
        editor.open(name, buggy)
        assert await editor.codes(name) == SET_EPOCH
    [message] = editor.client.messages
    assert complaint in message.message


async def test_a_file_of_the_programs_settings_changes(start, ranklint, buggy):
    chosen = 'hydra.utils.get_class(yaml.safe_load(open("run.yaml"))["sampler"])(dataset)'
    ranklint.write({"train.py": "import hydra, yaml\n" + buggy.replace("DistributedSampler(dataset)", chosen)})
    editor = await start()
    editor.open("train.py")
    await editor.pushed("train.py", [])
    distributed = "sampler: torch.utils.data.DistributedSampler"
    for text, codes in [(distributed, SET_EPOCH), ("sampler: [", []), (distributed, SET_EPOCH), (None, [])]:
        ranklint.write({"run.yaml": text}) if text else (ranklint.folder / "run.yaml").unlink()
        editor.announce("run.yaml")
        await editor.pushed("train.py", codes)


async def test_watched_files(start, ranklint, split):
    ranklint.write({"engine.py": split["engine.py"]})
    editor = await start()
    [registration] = await editor.until(lambda: editor.registered)
    assert registration.method == "workspace/didChangeWatchedFiles"
    editor.open("engine.py")
    await editor.pushed("engine.py", [])
    steps = [
        ("train.py", split["train.py"], SET_EPOCH),
        ("train.py", split["train.py"].replace("Sampler(dataset)", "Sampler(dataset, shuffle=False)"), []),
        ("train.py", split["train.py"], SET_EPOCH),
        ("ranklint.toml", 'ignore = ["missing-set-epoch"]', []),
        ("ranklint.toml", None, SET_EPOCH),
        (".gitignore", "train.py", []),
        (".gitignore", None, SET_EPOCH),
        ("train.py", None, []),
    ]
    for name, text, codes in steps:
        ranklint.write({name: text}) if text else (ranklint.folder / name).unlink()
        editor.announce(name)
        await editor.pushed("engine.py", codes)


async def test_an_import_that_could_not_be_read_is_tried_again(start, ranklint, split):
    ranklint.write({**split, "engine.py": b"\xff"})
    editor = await start()
    editor.open("train.py")
    await editor.pushed("train.py", [])
    ranklint.write(split)
    editor.announce("engine.py")
    await editor.pushed("engine.py", SET_EPOCH)


async def test_the_settings_files_severities_count(start, ranklint, buggy):
    ranklint.write({"ranklint.toml": '[severity]\nmissing-set-epoch = "advice"'})
    editor = await start()
    editor.open("train.py", buggy)
    assert [found.severity for found in await editor.pulled("train.py")] == [3]


async def test_what_the_baseline_lists_is_not_shown(start, ranklint, buggy):
    ranklint.write({"train.py": buggy})
    ranklint("check", "--write-baseline", "baseline.json")
    ranklint.write({"ranklint.toml": 'baseline = "baseline.json"'})
    editor = await start()
    editor.open("train.py", "\n" + buggy)
    assert await editor.codes("train.py") == []
    editor.replace("train.py", buggy + buggy.replace("def train", "def tune"))
    assert [found.range.start.line for found in await editor.pulled("train.py")] == [29]


@pytest.mark.parametrize("seed", range(2))
async def test_what_is_kept_between_edits_never_shows(start, ranklint, split, buggy, correct, seed):
    """After any series of opening, editing, saving and closing, the findings are those of a fresh `check`."""
    train, engine = split["train.py"], split["engine.py"]
    versions = {
        "train.py": [train, train.replace("from engine", "from steps"), buggy, correct, "def test_a(): pass\n" + train],
        "engine.py": [engine, "from steps import run_epoch\n", "", "x = = 1\n" + engine],
        "steps.py": [engine, "from engine import *\n", "import train\n"],
        "main.py": ["import train\n\ntrain.train(a, b, c)\n", "import engine\n", buggy],
    }
    chance, editor, opened, seen = random.Random(seed), await start(pulls=True), set(), set()
    for _ in range(30):
        name = chance.choice(list(versions))
        text = chance.choice(versions[name])
        if name in opened and chance.random() < 0.7:
            editor.replace(name, text)
            editor.save(name)
        elif name in opened:
            editor.close(name)
            opened.remove(name)
        else:
            ranklint.write({name: text})
            editor.announce(name)
            if chance.random() < 0.7:
                editor.open(name)
                opened.add(name)
        for each in sorted(opened):
            checked = [found for found in ranklint.report(each)["findings"] if found["path"] == each]
            served = [(found.code, found.range.start.line + 1) for found in await editor.pulled(each)]
            assert served == [(found["rule"], found["line"]) for found in checked]
            seen.add(bool(served))
    assert seen == {True, False}
