"""Runs whole training scripts in a real framework, and prints as JSON what each rank of each script did.

Usage: run_proofs.py pytorch|tensorflow RANKS, with the scripts on standard input as a JSON list of objects:
`path`; `alone` to run one process; `lag`, the most seconds for which the last rank lets rank 0 get a step ahead;
`timeout`, the seconds after which a collective gives up; `traced` for a script that steps in a `tf.function`; and
`may_raise` to report an exception and not fail by it.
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

# As far as LOCAL_RANK tells.
RANKS_ON_A_MACHINE = 2


def flat(tensors):
    return [number for tensor in tensors for number in tensor.numpy().ravel().tolist()]


def run_script(script, seen):
    """Returns the script's globals, or nothing if it raised."""
    try:
        return runpy.run_path(script["path"], run_name="__main__")
    except Exception as error:
        seen["timed_out"] = "Timed out" in str(error)
        seen["raised"] = str(error)
        if not seen["timed_out"] and not script.get("may_raise"):
            raise
        return {}


@contextlib.contextmanager
def autocast_without_a_gpu(device_type, dtype):
    """`torch.autocast` switches itself off where there is no GPU, so this sends each operation to its kernels itself.

    They cast only CUDA tensors, but refuse an unsafe operation whatever it is given.
    """
    import torch

    assert device_type == "cuda"
    torch.set_autocast_dtype("cuda", dtype)
    torch.set_autocast_enabled("cuda", True)
    with torch._C._IncludeDispatchKeyGuard(torch._C.DispatchKey.AutocastCUDA):
        yield
    torch.set_autocast_enabled("cuda", False)


def save_in_turn(save, rank, seen, thing, path):
    """Each rank saves after the one before it. In the middle of its save, it notes whether the file would load."""
    import torch

    class Reader:
        def __reduce__(self):
            if rank:
                try:
                    seen["loads_meanwhile"] = bool(torch.load(path, weights_only=False))
                except (EOFError, RuntimeError):
                    seen["loads_meanwhile"] = False
            return int, ()

    if rank:
        wait_for(Path(f"saved by {rank - 1}"), WAIT_SECONDS)
    save((thing, Reader()), path)
    seen["loads_afterwards"] = bool(torch.load(path, weights_only=False))
    Path(f"saved by {rank}").touch()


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
    torch.autocast = autocast_without_a_gpu
    torch.save = functools.partial(save_in_turn, torch.save, rank, seen)
    os.environ.update(WORLD_SIZE=str(ranks), LOCAL_RANK=str(rank % RANKS_ON_A_MACHINE))
    os.chdir(folder)
    run_script(script, seen)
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
        keras.optimizers.SGD.apply = apply if script.get("traced") else watched_apply
        seen = {"timed_out": False}
        names = run_script(script, seen)
        if not names:
            return [seen] * ranks
        model = names["model"]
        if script.get("traced"):
            copies = [names["strategy"].experimental_local_results(each.value) for each in model.trainable_variables]
            history.update((rank, [flat(weights)]) for rank, weights in enumerate(zip(*copies, strict=True)))
        statistics = flat(model.non_trainable_variables)
        return [{**seen, "weights": history[rank], "statistics": statistics} for rank in sorted(history)]

    return [run(script) for script in scripts]


if __name__ == "__main__":
    runner = in_pytorch if sys.argv[1] == "pytorch" else in_tensorflow
    with contextlib.redirect_stdout(sys.stderr):
        results = runner(int(sys.argv[2]), json.load(sys.stdin))
    print(json.dumps(results))
