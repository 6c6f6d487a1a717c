"""Runs whole training scripts in a real framework, and prints as JSON what each rank of each script did.

Usage: run_proofs.py pytorch|tensorflow RANKS, with the scripts on standard input as a JSON list of objects:
`path`; `alone` to run one process; `lag`, the most seconds for which the last rank lets rank 0 get a step ahead; and
`timeout`, the seconds after which a collective gives up.
"""

import contextlib
import datetime
import functools
import json
import os
import runpy
import sys
from pathlib import Path

from launch import WAIT_SECONDS, in_processes, logical_devices, wait_for


def flat(tensors):
    return [number for tensor in tensors for number in tensor.numpy().ravel().tolist()]


def pytorch_rank(rank, folder, ranks, script):
    import torch
    import torch.distributed as dist
    from torch.optim import optimizer as hooks

    seen = {"weights": [], "batches": [], "statistics": [], "timed_out": False}
    stepped = Path(folder, "stepped")

    def note_weights(optimizer, *_):
        seen["weights"].append(flat(weight.detach() for weight in optimizer.param_groups[0]["params"]))

    def after_step(optimizer, *_):
        note_weights(optimizer)
        stepped.touch()

    def before_layer(layer, inputs):
        if not isinstance(layer, torch.nn.Sequential) or not torch.is_grad_enabled():
            return
        if not seen["batches"] and rank == ranks - 1:
            wait_for(stepped, script.get("lag", 0))
        seen["batches"].append(inputs[0][:, 0].tolist())
        seen["statistics"] = layer

    hooks.register_optimizer_step_pre_hook(lambda optimizer, *_: None if seen["weights"] else note_weights(optimizer))
    hooks.register_optimizer_step_post_hook(after_step)
    torch.nn.modules.module.register_module_forward_pre_hook(before_layer)
    timeout = datetime.timedelta(seconds=script.get("timeout", WAIT_SECONDS))
    dist.init_process_group = functools.partial(dist.init_process_group, timeout=timeout)
    os.environ["WORLD_SIZE"] = str(ranks)
    try:
        runpy.run_path(script["path"], run_name="__main__")
    except RuntimeError as error:
        if "Timed out" not in str(error):
            raise
        seen["timed_out"] = True
    seen["statistics"] = flat(buffer for buffer in seen["statistics"].buffers() if buffer.is_floating_point())
    return seen


def in_pytorch(ranks, scripts):
    return [in_processes(1 if script.get("alone") else ranks, pytorch_rank, ranks, script) for script in scripts]


def in_tensorflow(ranks, scripts):
    logical_devices(ranks)
    import keras
    import tensorflow as tf

    apply = keras.optimizers.SGD.apply
    history = {}

    def watched_apply(optimizer, gradients, variables):
        weights = history.setdefault(int(tf.distribute.get_replica_context().replica_id_in_sync_group), [])
        if not weights:
            weights.append(flat(variables))
        apply(optimizer, gradients, variables)
        weights.append(flat(variables))

    def run(script):
        history.clear()
        model = runpy.run_path(script["path"], run_name="__main__")["model"]
        statistics = flat(model.non_trainable_variables)
        return [{"weights": history[rank], "statistics": statistics, "timed_out": False} for rank in sorted(history)]

    keras.optimizers.SGD.apply = watched_apply
    return [run(script) for script in scripts]


if __name__ == "__main__":
    runner = in_pytorch if sys.argv[1] == "pytorch" else in_tensorflow
    with contextlib.redirect_stdout(sys.stderr):
        results = runner(int(sys.argv[2]), json.load(sys.stdin))
    print(json.dumps(results))
