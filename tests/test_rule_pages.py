"""Each rule's page has an example that the rule finds, and a diff that repairs it."""

import re
from pathlib import Path

import pytest

PAGES = sorted((Path(__file__).resolve().parent.parent / "rules").glob("*.md"))


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)[1]


def patched(program, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        before, after = ("".join(line[1:] for line in lines if line[0] in signs) for signs in (" -", " +"))
        assert program.count(before) == 1, before
        program = program.replace(before, after)
    return program


def rules_found(ranklint, program):
    ranklint.write({"train.py": program})
    return {finding["rule"] for finding in ranklint.report(".")["findings"]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_example_is_found_and_its_fix_is_clean(ranklint, page):
    example = block(page, "python")
    assert rules_found(ranklint, example) == {page.stem}
    assert rules_found(ranklint, patched(example, block(page, "diff"))) == set()
