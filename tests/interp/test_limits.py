"""Programs whose paths or calls would never end if they were enumerated. A spent budget loses the finding."""

import pytest

SETUP = "    dist.init_process_group"


def with_setup(program, lines):
    return program.replace(SETUP, "".join(f"    {line}\n" for line in lines) + SETUP)


@pytest.mark.parametrize("count", [40, 1000])
@pytest.mark.parametrize(
    "statement",
    [
        "if rate.flag{n}: value{n} = {n}",
        "if rate.flag{n}: value = value + {n}",
        "if rate.flag{n}: value = not value",
        "if rate.flag{n} and rate.other{m}: raise ValueError",
        "if rate.flag{n}: value = [value, {n}]",
        "value = rate.flag{n} if value else rate.other{m}",
    ],
)
def test_independent_tests_in_a_row(ranklint, buggy, statement, count):
    lines = ["value = rate.start", *(statement.format(n=n, m=count - n) for n in range(count))]
    ranklint.write({"train.py": with_setup(buggy, lines)})
    report = ranklint.report(".")
    assert [finding["rule"] for finding in report["findings"]] == ["missing-set-epoch"]
    assert report["skipped"] == []


@pytest.mark.parametrize(
    "helpers",
    [
        "def helper(x):\n    return helper(x) + helper(x)\n",
        "def helper(x):\n    while True:\n        yield from helper(x)\n",
        "class helper:\n    def __init__(self, x):\n        self.a = helper(self)\n        self.b = helper(self)\n",
        "".join(f"def f{n}(x):\n    return f{n + 1}(x), f{n + 1}(x)\n" for n in range(60)) + "helper = f0\n",
    ],
    ids=["recursion", "generator", "constructor", "doubling"],
)
def test_endless_helper_costs_only_its_own_call(ranklint, buggy, helpers):
    ranklint.write({"train.py": helpers + with_setup(buggy, ["list(helper(1))"])})
    assert [finding["rule"] for finding in ranklint.report(".")["findings"]] == ["missing-set-epoch"]
