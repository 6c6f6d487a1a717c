"""Several ranks on this machine's CPU, for the scripts that run in a framework's environment."""

import os
import pickle
import sys
import tempfile
import time
from pathlib import Path

WAIT_SECONDS = 120


def wait_for(path, seconds):
    end = time.monotonic() + seconds
    while not path.exists() and time.monotonic() < end:
        time.sleep(0.01)


def _rank(rank, ranks, folder, function, arguments):
    os.dup2(2, 1)  # gloo greets on standard output, which is for results
    os.environ.update(GLOO_SOCKET_IFNAME="lo", INIT_METHOD=f"file://{folder}/store")
    os.environ.update(RANK=str(rank), WORLD_SIZE=str(ranks))
    Path(folder, str(rank)).write_bytes(pickle.dumps(function(rank, folder, *arguments)))
    # A rank that left early would turn another's hang into a broken connection.
    for other in range(ranks):
        wait_for(Path(folder, str(other)), WAIT_SECONDS)


def in_processes(ranks, function, *arguments):
    """What `function(rank, shared_folder, *arguments)` returns in each process. The environment says how to meet."""
    # An optimizer would import this on each rank, and it takes seconds.
    import torch._dynamo
    import torch.multiprocessing

    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.start_processes(_rank, (ranks, folder, function, arguments), ranks, start_method="fork")
        return [pickle.loads(Path(folder, str(rank)).read_bytes()) for rank in range(ranks)]


def logical_devices(count):
    """Splits the CPU for TensorFlow, which must not have computed anything yet, and returns the devices' names."""
    import tensorflow as tf
    from tensorflow.python.eager import context

    # In conda-forge's build of TensorFlow 2.19, about every second new context makes one device whatever it is told.
    for _ in range(50):
        parts = [tf.config.LogicalDeviceConfiguration() for _ in range(count)]
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], parts)
        names = [device.name for device in tf.config.list_logical_devices("CPU")]
        if len(names) == count:
            return names
        context._reset_context()
    # In some processes every context does, so the script starts again.
    restarts = int(os.environ.get("RESTARTS_FOR_DEVICES", "0"))
    if restarts < 5:
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "RESTARTS_FOR_DEVICES": str(restarts + 1)})
    raise RuntimeError(f"TensorFlow does not make {count} logical devices")
