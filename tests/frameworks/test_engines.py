"""What the models take each framework to do for its user, measured in the real one on two ranks.

A gradient or a step is given as a multiple of the right one, or as None where it is the rank's own.
"""

import json
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
SHARDED = {"share": 0.5, "reshuffles": True}
SHARDED_IN_ONE_ORDER = {"share": 0.5, "reshuffles": False}
ENGINES = {
    "accelerate": {
        "gradient": 1,
        "gradient through unwrap_model": None,
        "gradient of one of 4 passes": 0.25,
        "loader": SHARDED,
        "share with a DistributedSampler": 0.25,
        "reduce of ones": 2,
        "utils.reduce of ones": 1,
        "collective": ["gather", "gather_for_metrics", "pad_across_processes", "check_trigger", "wait_for_everyone"],
        "load_state restores a registered schedule, and another": [True, False],
    },
    "fabric": {
        "gradient": 1,
        "gradient through the name from before setup": None,
        "loader": SHARDED,
        "loader with a DistributedSampler": SHARDED,
        "all_reduce of ones": 1,
        "collective": ["save", "load", "all_gather"],
    },
    "lightning": {
        "gradient of 4 passes": 1,
        "loader": SHARDED,
        "loader with a DistributedSampler": SHARDED,
        "train mode": {"training": [True], "validation": [False]},
        "train mode of a model given in eval mode": [False],
        "rates after a monitor with no sync_dist": [1, 0.5],
        "rates after a monitor with sync_dist": [1, 1],
        "save_checkpoint is collective": True,
    },
    "transformers": {
        "gradient of 4 passes": 1,
        "gradient through self.model": None,
        "loader": SHARDED,
        "share with a DistributedSampler": 0.25,
        "train mode of a model given in eval mode": [True],
    },
    "pytorch": {
        "FSDP 1's gradient": 1,
        "FSDP 1's state_dict is collective": True,
        "FSDP 1's clip_grad_norm_ is collective": True,
        "FSDP 1's gradient, with only the forward pass in no_sync": 1,
        "gradient of a weight that is unfrozen after DDP": None,
        "FSDP 2's gradient": 1,
        "FSDP 2's state_dict is collective": False,
        "layer converted after wrapping": "SyncBatchNorm",
        "its gradient": 1,
    },
}
HEAVY = {
    "deepspeed": {
        "step of 4 passes": 1,
        "step of 4 passes with scale_wrt_gas off": 4,
        "step through engine.module": 1,
        "step clears": True,
        "loader": SHARDED_IN_ONE_ORDER,
        "save_checkpoint is collective": True,
    },
    "ray": {
        "gradient": 1,
        "loader": SHARDED_IN_ONE_ORDER,
        "loader with a DistributedSampler": SHARDED_IN_ONE_ORDER,
        "a cluster was started": False,
    },
}


@pytest.mark.parametrize(("environment", "facts"), [("engines", ENGINES), ("heavy", HEAVY)], ids=["engines", "heavy"])
def test_the_frameworks_do_what_their_models_say(request, environment, facts):
    measured = json.loads(request.getfixturevalue(environment)(HERE / f"measure_{environment}.py"))
    for framework in facts:
        assert measured[framework] == facts[framework], framework


def test_mpi4py_sums_unless_it_is_told_otherwise(engines, runtime):
    answer = engines(HERE / "measure_mpi4py.py", launcher=[runtime.folder / "ranklint-mpirun", "2"])
    assert json.loads(answer) == {"allreduce": 2, "its argument": 1, "Allreduce in place": 2, "Iallreduce": 2}
