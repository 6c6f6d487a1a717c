"""A small PyTorch task, and ways to observe what a framework does with it on one rank of RANKS."""

import contextlib
import json
import os
import sys

import torch
import torch.distributed as dist
from launch import in_processes
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

RANKS, BATCH, SAMPLES, PASSES = 2, 4, 32, 4
# A sample's first feature is its number.
FEATURES = torch.stack([torch.arange(float(SAMPLES)), torch.ones(SAMPLES)], dim=1)
DATASET = TensorDataset(FEATURES)


def new_model():
    """Its gradient is the mean of its inputs. Its weights start at zero."""
    model = nn.Linear(2, 1, bias=False)
    nn.init.zeros_(model.weight)
    return model


def own_batch(rank):
    return FEATURES[rank * BATCH : (rank + 1) * BATCH]


def new_loader(**options):
    return DataLoader(DATASET, BATCH, **options)


def ratio(gradient):
    """To the gradient of the mean over all ranks' `own_batch`, or None if it is no multiple of that."""
    first, second = (gradient.detach().flatten() / FEATURES[: RANKS * BATCH].mean(dim=0)).tolist()
    return round(first, 4) if abs(first - second) < 1e-4 else None


def numbers(batch):
    return [int(number) for number in batch[0][:, 0]]


def sharing(epochs):
    """Of this rank's samples in two epochs: the part of the data that they are, and whether their order changes."""
    first, second = epochs
    return {"share": len(set(first)) / SAMPLES, "reshuffles": first != second}


def sharing_of(loader):
    return sharing([[number for batch in loader for number in numbers(batch)] for _ in range(2)])


def is_collective(function, *arguments, **options):
    before = dist.group.WORLD._get_sequence_number_for_group()
    function(*arguments, **options)
    return dist.group.WORLD._get_sequence_number_for_group() > before


def _measure_on_rank(rank, folder, measures):
    # The frameworks find the group ready, so nothing uses the address.
    os.environ.update(LOCAL_RANK=str(rank), LOCAL_WORLD_SIZE=str(RANKS), MASTER_ADDR="127.0.0.1", MASTER_PORT="1")
    os.chdir(folder)
    dist.init_process_group("gloo", os.environ["INIT_METHOD"], rank=rank, world_size=RANKS)
    return dict(measures(rank))


def print_measured(**frameworks):
    """Each argument yields a framework's facts, given the rank. Prints those of rank 0 as JSON."""
    with contextlib.redirect_stdout(sys.stderr):
        facts = {name: in_processes(RANKS, _measure_on_rank, measures)[0] for name, measures in frameworks.items()}
    print(json.dumps(facts))
