import pytest

LOOP = "        for x, y in loader:"
SAMPLER = "DistributedSampler(dataset)"
IGNORE = "# ranklint: ignore[missing-set-epoch]"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LOOP, f"{LOOP}  {IGNORE} one pass is enough"),
        (LOOP, f"{LOOP}  # noqa: B007  #ranklint:ignore[double-reduction, missing-set-epoch]"),
        (LOOP, f"        {IGNORE}\n        # since\n{LOOP}"),
        (LOOP, f"        for x, y in (\n            loader\n        ):  {IGNORE}"),
        (SAMPLER, f"{SAMPLER}  {IGNORE}"),
        ("optimizer.step()\n", "optimizer.step()\n# ranklint: ignore-file[missing-set-epoch]"),
    ],
    ids=["place", "list", "line above", "long statement", "note", "file"],
)
def test_a_comment_silences(ranklint, buggy, old, new):
    report = ranklint.report("-", stdin=buggy.replace(old, new))
    assert [finding["rule"] for finding in report["findings"]] == ["unused-ignore"] * ("double-reduction" in new)
    assert report["skipped"] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LOOP, f"{LOOP}  # ranklint: ignore[double-reduction] not missing-set-epoch"),
        (LOOP, f"{LOOP}  # ranklint: ignore[missing-set-epoch"),
        (LOOP, f"{LOOP}  # ranklint: ignore"),
        (LOOP, f"        x = 1  {IGNORE}\n{LOOP}"),
        (SAMPLER, f"{SAMPLER}; text = '\\' {IGNORE}'"),
        ("import torch\n", '"""\n# ranklint: ignore-file[missing-set-epoch]\n"""\nimport torch\n'),
    ],
    ids=["other rule", "unclosed", "no rule", "other statement", "string", "docstring"],
)
def test_a_lookalike_does_not(ranklint, buggy, old, new):
    assert ranklint.flagged("--ignore", "unused-ignore", "-", stdin=buggy.replace(old, new)) == ["-"]


@pytest.mark.parametrize("place", [f"{LOOP}  {IGNORE} why", f"        {IGNORE}\n{LOOP}"], ids=["beside", "above"])
def test_removing_an_unused_comment_changes_no_finding(ranklint, correct, place):
    ranklint.write({"train.py": correct.replace(LOOP, place)})
    assert [finding["rule"] for finding in ranklint.report()["findings"]] == ["unused-ignore"]
    assert ranklint.report("--ignore", "missing-set-epoch")["findings"] == []
    assert ranklint.report("--fix", "--unsafe-fixes")["findings"] == []
    assert (ranklint.folder / "train.py").read_text() == correct


def test_a_comment_is_used_by_a_finding_from_another_file(ranklint, buggy):
    helper = f"from torch.utils import data\n\ndef shard(dataset):\n    return data.{SAMPLER}  {IGNORE}\n"
    ranklint.write(
        {"helper.py": helper, "train.py": "import helper\n" + buggy.replace(SAMPLER, "helper.shard(dataset)")}
    )
    assert ranklint.flagged() == ranklint.flagged("helper.py") == []
