"""Each program in fixtures/harm measures what its rule's bug does, and runs on two ranks before and after a repair."""

import json
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parent.parent / "fixtures/harm"
OPTIMIZER = "optimizer = torch.optim.SGD(model.parameters(), 0.05 * world_size)"
CLIP = "    nn.utils.clip_grad_norm_(model.parameters(), 0.01)"
SHARD = "fully_shard(model, mesh=mesh)"
PART_OF_THE_STREAM = "range(torch.utils.data.get_worker_info().id, 12, 3)"
GATHERED = "get_model_state_dict(model, options=StateDictOptions(full_state_dict=True))"


def about(number, within=1e-3):
    return lambda result: abs(result - number) <= within


def above(number):
    return lambda result: result > number


# The text that the repair replaces, its replacement, and the results before and after.
HARMS = {
    "unsynced-buffer-update": ("sum(0)\n", "sum(0)\n        dist.all_reduce(own)\n", about(0.5, 0.05), about(1)),
    "duplicated-worker-data": ("range(12)", PART_OF_THE_STREAM, about(3), about(1)),
    "misplaced-clip": (f"    optimizer.step()\n{CLIP}", f"{CLIP}\n    optimizer.step()", above(10), about(1)),
    "optimizer-before-sharding": (f"{OPTIMIZER}\n{SHARD}", f"{SHARD}\n{OPTIMIZER}", about(0, 0), above(0.1)),
    "uninitialized-after-to-empty": ("net.load_", "net.scale = torch.ones(8)\nnet.load_", about(0), about(1)),
    "low-precision-update": (".to(torch.bfloat16)", "", about(0), about(1)),
    "model-parallel-data-mismatch": ("(data, shuffle", "(data, 1, 0, shuffle", above(0.3), about(0)),
    "inconsistent-checkpoint": ("model.state_dict()", GATHERED, about(0.5), about(1)),
    "prng-key-reuse": ("normal(key,", "normal(jax.random.fold_in(key, step),", about(1), about(5)),
}


def test_each_bug_does_its_harm_and_its_repair_does_not(ranklint, engines):
    assert set(HARMS) == {path.stem for path in PROGRAMS.glob("*.py")}
    for rule, (wrong, right, *_) in HARMS.items():
        bug = "\n".join(line.split("  # expect:")[0] for line in (PROGRAMS / f"{rule}.py").read_text().split("\n"))
        assert bug.count(wrong) == 1, rule
        ranklint.write({f"{rule}/bug.py": bug, f"{rule}/repair.py": bug.replace(wrong, right)})
    found = {(finding["path"], finding["rule"]) for finding in ranklint.report(".")["findings"]}
    assert found == {(f"{rule}/bug.py", rule) for rule in HARMS}

    paths = {(rule, name): str(ranklint.folder / rule / f"{name}.py") for rule in HARMS for name in ("bug", "repair")}
    results = json.loads(engines(HERE / "run_harm.py", stdin=json.dumps(list(paths.values()))))
    for rule, (*_, is_harmed, is_well) in HARMS.items():
        bug, repaired = results[paths[rule, "bug"]], results[paths[rule, "repair"]]
        print(f"{rule}: {bug:.3g} before the repair, {repaired:.3g} after it")
        assert is_harmed(bug), rule
        assert is_well(repaired), rule
