"""The factor that `ranklint trace` prints for random training steps, against the one measured in the real framework.

RANKLINT_STEPS says how many programs each framework runs, and RANKLINT_FIRST_SEED where they start.
"""

import json
import math
import os
import re
from collections import Counter
from pathlib import Path

import pytest

FIRST_SEED = int(os.environ.get("RANKLINT_FIRST_SEED", 0))
STEPS = int(os.environ.get("RANKLINT_STEPS", 40))
STEPS_IN_A_PROCESS = 125
RANKS, BATCH = 3, 5  # as in random_steps.py
CLAIM = re.compile(r"^  (\S+?)(, times [^,]*,)? in the step at .*\n    .* at step\.py:(\d+)", re.MULTILINE)


def exponents(factor):
    """Those of W and b in a positive number, whatever its power of two; None if it is no such product."""
    for world in range(-24, 25):
        for batch in range(-8, 9):
            rest = math.log2(factor / RANKS ** (world / 2) / BATCH**batch)
            if abs(rest - round(rest)) < 1e-6:
                return world / 2, batch
    return None


def claims(ranklint, source):
    """For each term, the set of stated exponents of W and b. Either may be None, for unknown."""
    ranklint.write({"step.py": source})
    stated = {}
    for text, remark, line in CLAIM.findall(ranklint("trace", "step.py").stdout):
        claim = (None, None)
        if text != "unknown":
            world, batch = exponents(eval(text.replace("^", "**"), {"W": RANKS, "b": BATCH, "sqrt": math.sqrt}))
            claim = (world, None if "power of b" in remark else batch)
        for term in source.splitlines()[int(line) - 1].rpartition("  # ")[2]:
            stated.setdefault(term, set()).add(claim)
    return stated


def agrees(claim, truth):
    return claim == (None, None) or (truth is not None and claim[0] == truth[0] and claim[1] in (None, truth[1]))


def verdicts(ranklint, program):
    """Judges the program on each path, with its flags fixed, and then with all its paths open."""
    runs = program["runs"]
    views = [("; ".join(f"args.{flag} = {on}" for flag, on in run["flags"].items()), [run]) for run in runs]
    for flags, possible in views + ([("", runs)] if len(runs) > 1 else []):
        stated = claims(ranklint, program["source"].replace("# flags", flags))
        assert set(stated) <= set(program["terms"]), f"a term starts at an unmarked line:\n{program['source']}"
        for term in program["terms"]:
            truths = {run["factors"] and exponents(run["factors"][term]) for run in possible}
            said = stated.get(term, set())
            if not all(any(agrees(claim, truth) for truth in truths) for claim in said):
                yield "wrong", f"term {term}, with [{flags}]: stated {said}, measured {truths}"
            elif truths == {None}:
                yield "no factor", ""
            else:
                yield "right" if truths - {None} <= said else "unknown", f"term {term}: {said}, measured {truths}"


def verdict(ranklint, program):
    """The worst one, and its reason."""
    order = ["wrong", "unknown", "right", "no factor"]
    return min(verdicts(ranklint, program), key=lambda found: order.index(found[0]))


def measured(frameworks, framework):
    end = FIRST_SEED + STEPS
    for first in range(FIRST_SEED, end, STEPS_IN_A_PROCESS):
        seeds = (str(first), str(min(first + STEPS_IN_A_PROCESS, end)))
        yield from map(
            json.loads, frameworks(Path(__file__).with_name("measure_steps.py"), framework, *seeds).splitlines()
        )


def test_no_factor_is_wrong_and_few_are_unknown(ranklint, frameworks):
    ranklint.write({"ranklint.toml": '[framework-versions]\nkeras = "3.15"\n'})
    total = Counter()
    for framework in ("pytorch", "tensorflow"):
        counts = Counter()
        for program in measured(frameworks, framework):
            found, reason = verdict(ranklint, program)
            assert found != "wrong", f"seed {program['seed']}, {reason}\n{program['source']}"
            counts[found] += 1
        print(framework, dict(counts))
        total += counts
    assert total.total() == 2 * STEPS
    assert total["unknown"] <= 0.1 * (total["unknown"] + total["right"])


@pytest.mark.parametrize(("factor", "expected"), [(1, "right"), (0.25, "right"), (RANKS, "wrong"), (None, "wrong")])
def test_a_wrong_factor_would_be_noticed(ranklint, correct, factor, expected):
    source = correct.replace("model(x), y)", "model(x), y)  # a")
    program = {"source": source, "terms": ["a"], "runs": [{"flags": {}, "factors": factor and {"a": factor}}]}
    assert verdict(ranklint, program)[0] == expected
