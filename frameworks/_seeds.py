"""What the frameworks' helpers for reproducibility have in common."""

import random

import numpy
import ranklint as rl
import torch


def seed_everything(seed: rl.Value = None, *args: rl.Value, **kwargs: rl.Value) -> rl.Value:
    seed = rl.setting() if seed is None else seed
    random.seed(seed)
    numpy.random.seed(seed)
    torch.manual_seed(seed)
    return seed
