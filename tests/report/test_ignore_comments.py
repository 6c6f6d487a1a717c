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
    assert (report["findings"], report["skipped"]) == ([], [])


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
    assert ranklint.flagged("-", stdin=buggy.replace(old, new)) == ["-"]
