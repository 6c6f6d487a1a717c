import subprocess

import pytest


def of_kind(records, event):
    return [record for record in records if record["event"] == event]


@pytest.mark.parametrize(
    ("ranks", "flags"),
    [(2, "--optimizer adam --rate 0.01"), (3, "--momentum 0.9"), (4, "--accumulate 2 --loss-scale 1024")],
)
def test_ranks_train_the_model_that_one_rank_trains(runtime, ranks, flags):
    alone = runtime.train(1, f"--batch 24 {flags}")
    together = runtime.train(ranks, f"--batch {24 // ranks} {flags}")
    assert together[0]["ranks"] == ranks
    for part in ("parameters", "statistics"):
        assert together[-1][part] == pytest.approx(alone[-1][part], abs=1e-5)
    first, *_, last = of_kind(together, "epoch")
    assert last["validation_loss"] < first["validation_loss"]


@pytest.mark.parametrize(
    ("replicas", "parts", "flags"), [(1, 3, "--optimizer adam --rate 0.01"), (2, 2, "--clip 0.5 --momentum 0.9")]
)
def test_a_mesh_trains_the_model_that_one_rank_trains(runtime, replicas, parts, flags):
    alone = runtime.train(1, f"--batch 24 {flags}")
    together = runtime.train(replicas * parts, f"--batch {24 // replicas} --tensor-parallel {parts} {flags}")
    for part in ("parameters", "statistics"):
        assert together[-1][part] == pytest.approx(alone[-1][part], abs=1e-5)


def test_local_batch_norm_is_accumulation_spread_over_ranks(runtime):
    local = runtime.train(2, "--local-batch-norm")[-1]["parameters"]
    assert local == pytest.approx(runtime.train(1, "--accumulate 2")[-1]["parameters"], abs=1e-5)
    assert local != pytest.approx(runtime.train(2, "")[-1]["parameters"], abs=1e-3)


def test_adam_cancels_a_constant_factor(runtime):
    right, summed = (
        of_kind(runtime.train(2, f"--optimizer adam --rate 0.01 --reduce {reduction}"), "step")[-1]
        for reduction in ("average", "sum")
    )
    assert summed["gradient_norm"] == pytest.approx(2 * right["gradient_norm"], rel=1e-3)
    assert summed["update_norm"] == pytest.approx(right["update_norm"], rel=1e-3)


def test_each_epoch_draws_every_sample_once_and_dropout_drops_its_share(runtime):
    batches = of_kind(runtime.train(1, "--dump --epochs 2 --samples 200 --dropout 0.25"), "batch")
    samples = [sample for batch in batches for sample in batch["samples"]]
    numbers = [sample["number"] for sample in samples]
    assert numbers[:200] != numbers[200:]
    assert sorted(numbers[:200]) == sorted(numbers[200:]) == list(range(200))
    factors = [factor for sample in samples for factor in sample["dropout_factors"]]
    assert factors.count(0) / len(factors) == pytest.approx(0.25, abs=0.02)
    assert sum(factors) / len(factors) == pytest.approx(1, abs=0.03)


def test_clipping_shrinks_only_the_gradients_that_are_too_long(runtime):
    norms = [step["gradient_norm"] for step in of_kind(runtime.train(1, "--clip 1 --loss-scale 1024"), "step")]
    assert max(norms) == pytest.approx(1, abs=1e-5)
    assert min(norms) < 0.9


@pytest.mark.parametrize(
    ("shared", "bug", "fix"),
    [
        ("--sequence 8 --accumulate 2", "--token-count pass", "--token-count step"),
        ("--momentum 0.9", "--resume-after 2 --restore weights", "--resume-after 2"),
        ("--noise by-rank --accumulate 2", "--noise shared", ""),
        ("--clip 0.1", "--clip-norm own-shard", "--clip-norm all-shards"),
    ],
)
def test_only_the_fix_trains_the_model_of_one_rank(runtime, shared, bug, fix):
    alone = pytest.approx(runtime.train(1, f"--batch 16 {shared}")[-1]["parameters"], abs=1e-5)
    assert runtime.train(2, f"{shared} {fix}")[-1]["parameters"] == alone
    assert runtime.train(2, f"{shared} {bug}")[-1]["parameters"] != alone


def test_ranks_of_uneven_length_stop_together_at_the_shortest(runtime):
    assert len(of_kind(runtime.train(3, "--samples 64 --epochs 1 --remainder until-any-ends"), "step")) == 2


def test_a_diverged_run_is_still_json(runtime):
    assert of_kind(runtime.train(2, "--rate 1e38 --sample-weight 1e30"), "step")[-1]["loss"] is None


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--batch 0", "--batch takes a whole number"),
        ("--rate fast", "--rate takes a number"),
        ("--rate nan", "--rate takes a number"),
        ("--reduce max", "--reduce takes one of average|sum|none"),
        ("--loss-scale 0", "--loss-scale must be more than 0"),
        ("--optimizer adam --momentum 0.9", "--momentum is only for SGD"),
        ("--shard by-local-rank", "needs --machine-size"),
        ("--barrier first-part", "needs a --tensor-parallel of 2 or more"),
        ("--clip-norm own-shard", "--clip-norm needs --clip"),
        ("--advances 2", "--advances needs --schedule"),
        ("--schedule 9 --plateau own-loss", "both set the rate"),
        ("--restore weights", "--restore needs --resume-after"),
        ("--resume-after 4", "must be less than --epochs"),
        ("--token-count pass", "--token-count needs --sequence"),
        ("--remainder until-own-end --reduce none", "needs gradients that are reduced"),
        ("--colour", "--colour"),
        ("train.py", "takes only flags"),
    ],
)
def test_bad_flag(runtime, flags, cause):
    done = subprocess.run([runtime.trainer, *flags.split()], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--samples 15", "15 samples do not fill a batch of 8 on each of 2 ranks"),
        ("--accumulate 17", "an epoch has 16 batches, too few to accumulate 17"),
        ("--tensor-parallel 3", "2 ranks cannot be arranged with --tensor-parallel 3"),
        ("--dropout 1", "dropout must be at least 0 and less than 1"),
        ("--batch 1 --local-batch-norm", "batch norm needs at least 2 samples"),
    ],
)
def test_impossible_recipe_ends_every_rank(runtime, flags, cause):
    done = runtime.launch(2, runtime.trainer, *flags.split())
    assert done.returncode == 2
    assert cause in done.stderr


def test_ranks_see_only_loopback(runtime):
    if runtime.backend == "cuda":
        pytest.skip("this is about mpirun; test_start.py checks NCCL's interface")
    probe = "unshare -n ip link set lo up || unshare -rn ip link set lo up"
    if subprocess.run(["sh", "-c", probe], capture_output=True).returncode:
        pytest.skip("this system gives out no network namespaces")
    addresses = runtime.launch(1, "ip", "-oneline", "address").stdout.splitlines()
    assert {line.split()[1] for line in addresses} == {"lo"}
