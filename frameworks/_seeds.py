"""What the frameworks' helpers for reproducibility have in common."""

import random

import numpy
import ranklint as rl
import torch


class Workers:
    have_the_rank: rl.Value = False  # in their seeds


def seed_everything(seed: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    seed = rl.setting() if seed is None else seed
    Workers.have_the_rank = kwargs.get("workers", False)
    random.seed(seed)
    numpy.random.seed(seed)
    torch.manual_seed(seed)
    return seed
