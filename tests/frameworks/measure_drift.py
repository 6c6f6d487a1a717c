"""Prints as JSON the frameworks' public names, and which of the calls on standard input wait for the other rank."""

import contextlib
import importlib
import inspect
import json
import os
import pkgutil
import sys
import threading
import warnings
from pathlib import Path

import accelerate
import lightning
import torch.distributed as dist
import transformers
from launch import WAIT_SECONDS, in_processes, wait_for

OBJECTS = {
    "accelerate.Accelerator()": accelerate.Accelerator,
    "lightning.Fabric(devices=2)": lightning.Fabric,
    "lightning.Trainer(devices=2)": lightning.Trainer,
    "transformers.Trainer()": transformers.Trainer,
}
WITH_HOOKS = {
    "LightningModule": lightning.LightningModule,
    "Callback": lightning.Callback,
    "TrainerCallback": transformers.TrainerCallback,
}


def is_public_code(name, value):
    return name[0] != "_" and (inspect.isroutine(value) or inspect.isclass(value))


def distributed_names():
    packages = [f"torch.distributed.{one.name}" for one in pkgutil.iter_modules(dist.__path__) if one.ispkg]
    names = {}
    for package in ["torch.distributed", *packages]:
        if "._" in package and not package.endswith("._composable"):
            continue
        with contextlib.suppress(ImportError):  # a tool that needs a package of its own
            members = vars(importlib.import_module(package)).items()
            names[package] = [
                name
                for name, value in members
                if is_public_code(name, value) and (value.__module__ or "").startswith("torch")
            ]
    return names


def methods_of(kind):
    return [name for name, value in inspect.getmembers(kind) if name[0] != "_" and inspect.isroutine(value)]


def waits_for_others(rank, call, turn):
    """Rank 0 calls alone, until it is done or has entered a collective. Only then does rank 1 follow."""
    dist.barrier()
    if rank:
        wait_for(turn, WAIT_SECONDS)
        call()
        return None
    count = dist.group.WORLD._get_sequence_number_for_group
    before, failures = count(), []
    threading.excepthook = failures.append
    alone = threading.Thread(target=call)
    alone.start()
    while alone.is_alive() and count() == before:
        alone.join(0.002)
    waits = count() != before
    turn.touch()
    alone.join()
    if failures:
        raise failures[0].exc_value
    return waits


def measure(rank, folder, setup, calls):
    os.chdir(folder)
    os.environ.update(LOCAL_RANK=str(rank), LOCAL_WORLD_SIZE="2", MASTER_ADDR="127.0.0.1", MASTER_PORT="0")
    os.environ.update(ACCELERATE_USE_CPU="1", OMP_NUM_THREADS="1")
    dist.init_process_group("gloo", os.environ["INIT_METHOD"], rank=rank, world_size=2)
    scope = {}
    exec(setup, scope)
    return {
        call: waits_for_others(rank, lambda call=call: exec(call, scope), Path(folder, f"turn-{number}"))
        for number, call in enumerate(calls)
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    question = json.load(sys.stdin)
    with contextlib.redirect_stdout(sys.stderr):
        report = {
            "modules": distributed_names(),
            "objects": {made: methods_of(kind) for made, kind in OBJECTS.items()},
            "hooks": {name: methods_of(kind) for name, kind in WITH_HOOKS.items()},
            "waits": in_processes(2, measure, question["setup"], question["calls"])[0],
        }
    print(json.dumps(report))
