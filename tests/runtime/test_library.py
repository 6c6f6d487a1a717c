import pytest


def check(runtime, ranks):
    done = runtime.launch(ranks, runtime.folder / f"tests/check_library_{runtime.backend}")
    assert done.returncode == 0, done.stdout + done.stderr
    print(*(line for line in done.stdout.splitlines() if "largest error" in line), sep="\n")
    assert done.stdout.count("PASSED") == ranks


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_finite_differences_shards_collectives_and_groups(runtime, ranks):
    check(runtime, ranks)


def test_the_same_on_the_simulated_gpu(simulated):
    check(simulated, 3)
