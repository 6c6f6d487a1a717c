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
W, B, EPOCHS, SAMPLES = 3, 8, 3, 96
ROUNDING = 1e-5
HARM = 1e-3


def moved(rank, start, end):
    return [after - before for before, after in zip(rank["weights"][start], rank["weights"][end], strict=True)]


def first_step(rank):
    return moved(rank, 0, 1)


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
            f"first step {math.hypot(*first_step(ranks[0])) / math.hypot(*first_step(oracle)):.5g} times the oracle's"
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


def step_vanishes(ranks, oracle):
    ratio = math.hypot(*first_step(ranks[0])) / math.hypot(*first_step(oracle))
    assert ratio < HARM
    return f"first step {ratio:.2g} times the oracle's"


def second_step_repeats_the_first(ranks, oracle):
    assert distance(moved(ranks[0], 1, 2), moved(oracle, 0, 2)) < HARM
    return "the second step is the oracle's first two together"


def same_batches(ranks, oracle):
    assert all(rank["batches"] == ranks[0]["batches"] for rank in ranks)
    return "all ranks have the same batches"


def leaves_out(share, within=0):
    def check(ranks, oracle):
        steps = len(ranks[0]["batches"]) // EPOCHS
        seen = {
            (step // steps, sample) for rank in ranks for step, batch in enumerate(rank["batches"]) for sample in batch
        }
        measured = 1 - len(seen) / (EPOCHS * SAMPLES)
        assert measured == pytest.approx(share, abs=within + ROUNDING)
        return f"an epoch leaves out {measured:.0%} of the samples"

    return check


def raises(words):
    def check(ranks, oracle):
        assert all(words in rank.get("raised", "") for rank in ranks), ranks[0].get("raised")
        return f'raises "{words}"'

    return check


def weights_are_nan(ranks, oracle):
    assert all(math.isnan(weight) for rank in ranks for weight in final_model(rank))
    return "every weight ends as NaN"


def file_is_truncated(ranks, oracle):
    assert ranks[0]["loads_afterwards"]
    assert [rank.get("loads_meanwhile") for rank in ranks[1:]] == [False] * (W - 1)
    return "rank 0's finished file does not load while a later rank saves"


def predicts_a_constant(ranks, oracle):
    *slopes, _ = final_model(ranks[0])
    assert final_model(oracle)[0] == pytest.approx(3, abs=HARM)
    assert math.hypot(*slopes) < HARM
    return f"a slope of {math.hypot(*slopes):.1g} where it is 3"


class Proof(NamedTuple):
    name: str
    rule: str
    harm: Callable
    settings: str = ""
    # For run_proofs.py.
    bug_options: dict = {}
    repair_options: dict = {}
    task: str = ""  # where the usual oracle trains something else

    @property
    def framework(self):
        return self.name.partition("_")[0]

    @property
    def is_alone(self):
        return self.harm in (wrong_statistics, predicts_a_constant)

    @property
    def oracle(self):
        task = "modes" if self.harm is wrong_statistics else self.task
        return "_".join(filter(None, (self.framework, task, "oracle")))


LINEAR = 'lr-scaling = "linear"'
RAISES, TRACED = {"may_raise": True}, {"traced": True}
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
    Proof("pytorch_accumulated_means", "unscaled-accumulation", step_times(4)),
    Proof("pytorch_no_sampler", "unsharded-data", same_batches),
    # The sampler pads 32 samples to 33.
    Proof("pytorch_subset_and_sampler", "double-sharded-data", leaves_out(1 - 1 / W, within=1 / SAMPLES)),
    Proof("pytorch_sampler_seeded_by_rank", "rank-dependent-shuffle", leaves_out((1 - 1 / W) ** W, within=0.05)),
    Proof("pytorch_sampler_by_local_rank", "local-rank-as-global", leaves_out(1 / W)),
    Proof("pytorch_clipped_while_scaled", "clip-before-unscale", step_vanishes),
    Proof("pytorch_plain_step_after_scaling", "scaler-protocol", step_times(2**16)),
    Proof("pytorch_scaler_never_updated", "scaler-protocol", raises("since the last update()"), "", RAISES),
    Proof("pytorch_loss_never_scaled", "scaler-protocol", raises("_scale is None"), "", RAISES),
    Proof(
        "pytorch_probabilities_under_autocast",
        "autocast-unsafe-loss",
        raises("unsafe to autocast"),
        "",
        RAISES,
        task="binary",
    ),
    Proof("pytorch_term_of_weight_zero", "zero-weight-loss", weights_are_nan),
    Proof("pytorch_plateau_on_own_loss", "unreduced-metric", replicas_part, task="plateau"),
    Proof("pytorch_saved_by_every_rank", "unguarded-checkpoint", file_is_truncated),
    Proof("pytorch_never_cleared", "missing-zero-grad", second_step_repeats_the_first),
    Proof("pytorch_column_against_vector", "loss-broadcast", predicts_a_constant, task="regression"),
    Proof(
        "tensorflow_model_outside_scope",
        "variable-outside-scope",
        raises("extended.update("),
        "",
        RAISES | TRACED,
        TRACED,
    ),
    Proof(
        "tensorflow_forward_before_tape",
        "forward-outside-tape",
        raises("No gradients provided"),
        "",
        RAISES | TRACED,
        TRACED,
    ),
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
    # PyTorch's SyncBatchNorm needs a GPU, so `make gpu-test` runs that repair. The other is about the tool.
    elsewhere = {"unsynced-batchnorm", "unused-ignore"}
    elsewhere |= {path.stem for path in (REPOSITORY / "fixtures/harm").glob("*.py")}
    # `ranklint verify` runs these on the reference runtime.
    elsewhere |= {"mean-of-token-means", "uneven-rank-batches", "incomplete-resume", "schedule-length-mismatch"}
    elsewhere |= {"same-seed-every-rank", "shard-local-grad-norm"}
    assert {proof.rule for proof in PROOFS} == {page.stem for page in (REPOSITORY / "rules").glob("*.md")} - elsewhere
