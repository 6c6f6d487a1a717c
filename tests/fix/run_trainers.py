"""Runs many small programs in PyTorch on two ranks, which stand for two machines.

Reads a JSON list of [folder, command line] and prints, for each, what its `train.py` wrote on each rank.
"""

import contextlib
import datetime
import io
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

sys.path.append(str(Path(__file__).resolve().parents[1] / "frameworks"))
from launch import in_processes

RANKS = 2
ALL_REDUCE = dist.all_reduce


class LateWork:
    """An asynchronous collective that is as slow as it may be, so that a missing wait always shows."""

    def __init__(self, tensor: torch.Tensor, op: Any) -> None:
        self.waiting = [(tensor, op)]

    def wait(self) -> None:
        while self.waiting:
            all_reduce(*self.waiting.pop())


def all_reduce(tensor: torch.Tensor, op: Any = dist.ReduceOp.SUM, async_op: bool = False) -> LateWork | None:
    if async_op:
        return LateWork(tensor, op)
    ALL_REDUCE(tensor)
    if op == dist.ReduceOp.AVG:
        tensor /= RANKS
    return None


def output_of(folder: str, words: list[str]) -> str:
    dist.GroupMember.WORLD = None
    sys.argv = ["train.py", *words]
    sys.modules.pop("engine", None)
    sys.path.insert(0, folder)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            runpy.run_path(f"{folder}/train.py", run_name="__main__")
        except Exception as error:
            print(f"raised {error!r}")
    sys.path.remove(folder)
    return output.getvalue()


def run_all(rank: int, shared: str, launches: list[tuple[str, list[str]]]) -> list[str]:
    os.environ["LOCAL_RANK"] = "0"
    sys.dont_write_bytecode = True
    patience = datetime.timedelta(seconds=60)
    dist.init_process_group("gloo", os.environ["INIT_METHOD"], patience, RANKS, rank)
    # One group serves all the programs. Each sees it only between its own two calls.
    group = dist.GroupMember.WORLD
    dist.init_process_group = lambda backend: setattr(dist.GroupMember, "WORLD", group)
    dist.destroy_process_group = lambda: setattr(dist.GroupMember, "WORLD", None)
    dist.all_reduce = all_reduce
    torch.manual_seed(0)
    files = []
    for name, size in (("data", 32), ("held-out", 12)):
        files += [f"--{name}", f"{shared}/{name}-{rank}.pt"]
        torch.save((torch.randn(size, 3), torch.randint(3, (size,))), files[-1])
    return [output_of(folder, words + files) for folder, words in launches]


if __name__ == "__main__":
    json.dump(list(zip(*in_processes(RANKS, run_all, json.load(sys.stdin)), strict=True)), sys.stdout)
