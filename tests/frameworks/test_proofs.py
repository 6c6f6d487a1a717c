"""Each program in fixtures/proofs is flagged, repaired, and run before and after in the real framework."""

import json
import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
PROGRAMS = REPOSITORY / "fixtures/proofs"
W, B, EPOCHS = 3, 8, 3
ROUNDING = 1e-5
HARM = 1e-3


def first_step(rank):
    return [after - before for before, after in zip(*rank["weights"][:2], strict=True)]


def final_model(rank):
    return rank["weights"][-1] + rank["statistics"]


def distance(one, other):
    return math.dist(one, other) / math.hypot(*other)


# What a bug is claimed to do. Each checks the ranks of its run against the oracle, and says what it measured.


def step_times(factor):
    def check(ranks, oracle):
        for rank in ranks:
            assert distance([part / factor for part in first_step(rank)], first_step(oracle)) < HARM
        return (
            f"first step {math.hypot(*first_step(ranks[0])) / math.hypot(*first_step(oracle)):.4g} times the oracle's"
        )

    return check


def replicas_part(ranks, oracle):
    drift = min(distance(final_model(rank), final_model(ranks[0])) for rank in ranks[1:])
    assert drift > HARM
    return f"replicas at least {drift:.2g} apart"


def one_order(ranks, oracle):
    def orders(rank):
        steps = len(rank["batches"]) // EPOCHS
        return len({str(rank["batches"][epoch * steps : (epoch + 1) * steps]) for epoch in range(EPOCHS)})

    assert orders(oracle) == EPOCHS
    assert [orders(rank) for rank in ranks] == [1] * W
    return f"1 order in {EPOCHS} epochs"


def wrong_statistics(ranks, oracle):
    shift = distance(ranks[0]["statistics"], oracle["statistics"])
    assert shift > HARM
    return f"batch norm's statistics {shift:.2g} from the oracle's"


def first_rank_hangs(ranks, oracle):
    assert [rank["timed_out"] for rank in ranks] == [True] + [False] * (W - 1)
    return "rank 0 waits until its time-out"


class Proof(NamedTuple):
    name: str
    rule: str
    harm: Callable
    settings: str = ""
    # For run_proofs.py.
    bug_options: dict = {}
    repair_options: dict = {}

    @property
    def framework(self):
        return self.name.partition("_")[0]

    @property
    def is_alone(self):
        return self.harm is wrong_statistics

    @property
    def oracle(self):
        return f"{self.framework}_modes_oracle" if self.is_alone else f"{self.framework}_oracle"


LINEAR = 'lr-scaling = "linear"'
PROOFS = [
    Proof("pytorch_summed_gradients", "missing-global-average", step_times(W)),
    Proof("tensorflow_replica_mean", "missing-global-average", step_times(W)),
    Proof("tensorflow_size_by_position", "batch-size-as-sample-weight", step_times(W * B)),
    Proof("pytorch_loss_over_world_size", "double-reduction", step_times(1 / W)),
    Proof("pytorch_reduced_loss", "double-reduction", step_times(1 / W)),
    Proof("pytorch_summed_after_ddp", "double-reduction", step_times(W)),
    Proof("tensorflow_mean_over_global_batch", "double-reduction", step_times(1 / B)),
    Proof("pytorch_wrapper_bypassed", "missing-gradient-sync", replicas_part),
    Proof("pytorch_seeded_by_rank", "missing-initial-broadcast", replicas_part),
    Proof("pytorch_rate_scaled_late", "unscaled-learning-rate", step_times(1 / W)),
    Proof("pytorch_constant_rate", "unscaled-learning-rate", step_times(1 / W), LINEAR),
    Proof("tensorflow_constant_rate", "unscaled-learning-rate", step_times(1 / W), LINEAR),
    Proof("pytorch_rate_scaled_twice", "double-scaled-learning-rate", step_times(W)),
    Proof("tensorflow_rate_scaled_twice", "double-scaled-learning-rate", step_times(W)),
    Proof("pytorch_no_set_epoch", "missing-set-epoch", one_order),
    Proof("pytorch_left_in_eval_mode", "train-in-eval-mode", wrong_statistics),
    Proof("tensorflow_no_training_argument", "train-in-eval-mode", wrong_statistics),
    Proof("pytorch_validated_in_train_mode", "eval-in-train-mode", wrong_statistics),
    Proof("tensorflow_validated_in_train_mode", "eval-in-train-mode", wrong_statistics),
    Proof("pytorch_reduced_on_rank_zero", "rank-divergent-collective", first_rank_hangs, bug_options={"timeout": 5}),
    # A slow rank decides the race. After the repair nobody can get ahead of it, so there it gives up soon.
    Proof("pytorch_no_wait", "unawaited-collective", replicas_part, "", {"lag": 60}, {"lag": 0.5}),
]
each_proof = pytest.mark.parametrize("proof", PROOFS, ids=lambda proof: proof.name)


def repair(ranklint, proof):
    """Checks the program, and returns the path of what `--fix` makes of it, or of its twin if that is nothing."""
    bug, twin = PROGRAMS / f"{proof.name}.py", PROGRAMS / f"{proof.name}.twin.py"
    ranklint.write({f"{proof.name}/train.py": bug.read_text(), f"{proof.name}/ranklint.toml": proof.settings})
    script = ranklint.folder / proof.name / "train.py"
    assert proof.rule in [finding["rule"] for finding in ranklint.report(cwd=proof.name)["findings"]]
    ranklint("check", "--fix", "--unsafe-fixes", cwd=proof.name)
    assert (script.read_text() == bug.read_text()) == twin.exists(), f"{proof.name} needs either a fix or a twin"
    if twin.exists():
        shutil.copy(twin, script)
    assert not ranklint.report(cwd=proof.name)["findings"]
    return script


@pytest.fixture(scope="module")
def results():
    return {}


@pytest.fixture
def runs(ranklint, frameworks, results, proof):
    """The ranks of the bug and of its repair, and the oracle. A framework starts slowly, so it runs all its scripts."""
    if proof.oracle not in results:
        scripts = {}
        for other in (other for other in PROOFS if other.framework == proof.framework):
            alone = {"alone": other.is_alone}
            scripts[other.oracle] = {"path": PROGRAMS / f"{other.oracle}.py", "alone": True}
            scripts[other.name, "bug"] = {"path": PROGRAMS / f"{other.name}.py", **alone, **other.bug_options}
            scripts[other.name, "repair"] = {"path": repair(ranklint, other), **alone, **other.repair_options}
        request = json.dumps(list(scripts.values()), default=str)
        answer = frameworks(HERE / "run_proofs.py", proof.framework, str(W), stdin=request)
        results.update(zip(scripts, json.loads(answer), strict=True))
    return results[proof.name, "bug"], results[proof.name, "repair"], results[proof.oracle][0]


@each_proof
def test_the_bug_does_its_harm_and_the_repair_matches_the_oracle(proof, runs):
    bug, repaired, oracle = runs
    assert len(bug) == len(repaired) == (1 if proof.is_alone else W)
    harm = proof.harm(bug, oracle)
    error = max(distance(final_model(rank), final_model(oracle)) for rank in repaired)
    print(f"{proof.name}: {harm}; the repair ends {error:.1e} from the oracle")
    assert error < ROUNDING
    assert not any(rank["timed_out"] for rank in repaired)
    with pytest.raises(AssertionError):
        proof.harm(repaired, oracle)


def test_every_rule_has_a_proof():
    assert {proof.rule for proof in PROOFS} == {page.stem for page in (REPOSITORY / "rules").glob("*.md")}
