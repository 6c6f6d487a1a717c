"""The factor and the hangs that ranklint states for random steps on a mesh, against what they do in PyTorch.

RANKLINT_MESH_STEPS says how many programs run, RANKLINT_FIRST_SEED where they start, and RANKLINT_MESH on what shape.
"""

import itertools
import json
import math
import os
import re
from collections import Counter
from pathlib import Path

import pytest

FIRST_SEED = int(os.environ.get("RANKLINT_FIRST_SEED", 0))
STEPS = int(os.environ.get("RANKLINT_MESH_STEPS", 40))
SHAPE = os.environ.get("RANKLINT_MESH", "2x2")
STEPS_IN_A_PROCESS = 250
BATCH, CONSTANTS = 5, (7, 11, 13)  # as in random_steps.py and random_meshes.py
CLAIM = re.compile(r"^  (\S+?)(, times [^,]*,)? in the step at ", re.MULTILINE)


def agrees(stated, measured, free=CONSTANTS):
    """Whether the two differ only by powers of the numbers that the ledger leaves out."""
    return measured is not None and any(
        math.isclose(stated * math.prod(map(pow, free, powers)), measured, rel_tol=1e-6)
        for powers in itertools.product(range(-4, 5), repeat=len(free))
    )


def factor_verdict(trace, sizes, measured):
    names = {**sizes, "b": BATCH, "size": lambda ranks: ranks}
    whole = []
    for text, remark in CLAIM.findall(trace):
        if text == "unknown":
            continue
        stated = eval(text.replace("^", "**"), names)
        lacks_batch = "power of b" in remark
        if not any(agrees(stated, factor, (*CONSTANTS, BATCH) if lacks_batch else CONSTANTS) for factor in measured):
            return "wrong"
        whole += [] if lacks_batch else [stated]
    factors = [factor for factor in measured if factor is not None]
    if not factors:
        return "no factor"
    return "right" if all(any(agrees(stated, factor) for stated in whole) for factor in factors) else "unknown"


def verdicts(ranklint, program):
    """Judges the program on each path, with its flags fixed, and then with all its paths open."""
    runs = program["runs"]
    views = [("; ".join(f"args.{flag} = {on}" for flag, on in run["flags"].items()), [run]) for run in runs]
    for flags, possible in views + ([("", runs)] if len(runs) > 1 else []):
        ranklint.write({"step.py": program["source"].replace("# flags", flags)})
        trace, measured = ranklint("trace", "step.py").stdout, [run["factor"] for run in possible]
        yield factor_verdict(trace, program["sizes"], measured), f"with [{flags}]: {CLAIM.findall(trace)}, {measured}"
        says = any(found["rule"] == "rank-divergent-collective" for found in ranklint.report("step.py")["findings"])
        if says != any(run["hangs"] for run in possible):
            yield "wrong", f"with [{flags}]: " + ("a false alarm" if says else "a hang is missed")


def verdict(ranklint, program):
    """The worst one, and its reason."""
    order = ["wrong", "unknown", "right", "no factor"]
    return min(verdicts(ranklint, program), key=lambda found: order.index(found[0]))


def measured_programs(frameworks):
    end = FIRST_SEED + STEPS
    for first in range(FIRST_SEED, end, STEPS_IN_A_PROCESS):
        seeds = (str(first), str(min(first + STEPS_IN_A_PROCESS, end)))
        yield from map(
            json.loads, frameworks(Path(__file__).with_name("measure_meshes.py"), SHAPE, *seeds).splitlines()
        )


def test_no_factor_or_hang_is_wrong_and_few_are_unknown(ranklint, frameworks):
    counts, hanging = Counter(), 0
    for program in measured_programs(frameworks):
        found, reason = verdict(ranklint, program)
        assert found != "wrong", f"seed {program['seed']}, {reason}\n{program['source']}"
        counts[found] += 1
        hanging += any(run["hangs"] for run in program["runs"])
    print(SHAPE, dict(counts), f"{hanging} hang")
    assert counts.total() == STEPS
    assert 0 < hanging < STEPS
    assert counts["unknown"] <= 0.1 * (counts["unknown"] + counts["right"])


@pytest.mark.parametrize(
    ("factor", "hangs", "expected"),
    [(1, False, "right"), (1 / 7, False, "right"), (2, False, "wrong"), (None, False, "wrong"), (1, True, "wrong")],
)
def test_a_wrong_factor_or_a_missed_hang_would_be_noticed(ranklint, correct, factor, hangs, expected):
    program = {"source": correct, "sizes": {"W": 4}, "runs": [{"flags": {}, "factor": factor, "hangs": hangs}]}
    assert verdict(ranklint, program)[0] == expected
