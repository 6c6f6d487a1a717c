"""Plants a bug in random trainers, applies `--fix`, and runs the result in PyTorch beside the original.

RANKLINT_TRAINERS says how many, and RANKLINT_FIRST_SEED where they start.
"""

import difflib
import json
import os
from collections import Counter
from pathlib import Path

from fix.random_trainers import trainer

FIRST_SEED = int(os.environ.get("RANKLINT_FIRST_SEED", 0))
TRAINERS = int(os.environ.get("RANKLINT_TRAINERS", 40))
RUNS_IN_A_PROCESS = 1000


def write(ranklint, folder, files):
    ranklint.write({f"{folder}/{name}": text for name, text in {**files, "ranklint.toml": ""}.items()})
    return ranklint.folder / folder


def changes(before, after):
    return "".join(
        line for name in before for line in difflib.unified_diff(before[name].splitlines(1), after[name].splitlines(1))
    )


def outputs_of(frameworks, launches):
    outputs = []
    for start in range(0, len(launches), RUNS_IN_A_PROCESS):
        some = json.dumps(launches[start : start + RUNS_IN_A_PROCESS])
        outputs += json.loads(frameworks(Path(__file__).with_name("run_trainers.py"), stdin=some))
    return outputs


def test_every_safe_fix_restores_the_weights_and_outputs(ranklint, frameworks):
    planted, repaired, trials = Counter(), Counter(), []
    for program in map(trainer, range(FIRST_SEED, FIRST_SEED + TRAINERS)):
        planted[program.bug] += 1
        folder = write(ranklint, f"{program.seed}/fixed", program.buggy)
        ranklint("check", "--fix", cwd=folder)
        fixed = {name: (folder / name).read_text() for name in program.buggy}
        if fixed != program.buggy:
            repaired[program.bug] += 1
            trials.append((program, fixed))
            write(ranklint, f"{program.seed}/correct", program.correct)
            write(ranklint, f"{program.seed}/buggy", program.buggy)

    runs = [
        (program, version, words)
        for program, _ in trials
        for version in ("correct", "buggy", "fixed")
        for words in program.launches
    ]
    launches = [(str(ranklint.folder / str(program.seed) / version), words) for program, version, words in runs]
    printed = {}
    for (program, version, _), output in zip(runs, outputs_of(frameworks, launches), strict=True):
        printed.setdefault((program.seed, version), []).append(output)

    wrong, harmful = {}, 0
    for program, fixed in trials:
        correct = printed[program.seed, "correct"]
        assert "raised" not in str(correct), f"seed {program.seed}: {correct}"
        harmful += printed[program.seed, "buggy"] != correct
        if printed[program.seed, "fixed"] != correct:
            wrong[program.seed] = f"seed {program.seed}, {program.bug}:\n{changes(program.correct, fixed)}"
    print(f"{len(trials)} of {TRAINERS} fixed, {len(wrong)} wrongly; the bug changed the output of {harmful} of them")
    print(*(f"  {bug}: {repaired[bug]} of {count}" for bug, count in sorted(planted.items())), sep="\n")
    assert not wrong, "\n".join(wrong.values())
    assert len(trials) >= 0.7 * TRAINERS
    assert harmful >= 0.8 * len(trials)
