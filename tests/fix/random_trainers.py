"""Correct trainers of varied structure, and each one's twin with one bug in it.

A line that can hold a bug ends in `#! KIND`, and the bug leaves it out; with `#! KIND => TEXT` the bug writes TEXT
there. All the lines with one mark change together. A line that ends in `#? KIND` exists only in the twin.
"""

import random
import re
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
MARK = re.compile(r"  #([!?]) ([\w -]+?)(?: => (.*))?$")
IMPORTS = """\
import argparse
import os

import torch
import torch.distributed as dist
import torch.nn as nn
import torch.nn.functional as F
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset
""".splitlines()


@dataclass
class Trainer:
    seed: int
    bug: str
    correct: dict[str, str]
    buggy: dict[str, str]
    launches: list[list[str]]  # the command lines to run it with


def indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def block(header: str, lines: list[str]) -> list[str]:
    return [header, *indent(lines)] if lines else []


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.helpers: list[str] = []
        self.sync = self.pick("none", "ddp", "ddp", "by hand")
        self.optimizers = self.pick(["optimizer"], ["optimizer"], ["optimizer", "head_optimizer"])
        self.amp = self.pick("", "", "always", "enabled", "branch")
        self.clips = self.chance(0.5)
        self.passes = self.pick("one", "one", "one", "twice", "loop", "period")
        self.skips = self.passes == "one" and self.sync == "none" and self.chance(0.5)
        self.clears_first = self.passes != "period" and (self.skips or self.chance(0.6))
        self.modes = self.pick("each sets its own", "caller restores", "validation restores")
        self.state = ", ".join(["args", "model", "head", *self.optimizers, *["scaler"] * bool(self.amp)])

    def pick(self, *options: T) -> T:
        return self.random.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def helper(self, name: str, parameters: str, lines: list[str]) -> str:
        self.helpers += [*block(f"def {name}({parameters}):", lines), "", ""]
        return f"{name}({parameters})"

    def perhaps_helper(self, name: str, parameters: str, lines: list[str]) -> list[str]:
        return [self.helper(name, parameters, lines)] if lines and self.chance(0.35) else lines

    def with_scaler(self, scaled: list[str], plain: list[str]) -> list[str]:
        if self.amp == "branch":
            return [*block("if scaler is not None:", scaled), *block("else:", plain)]
        return scaled if self.amp else plain

    def loss(self) -> str:
        if self.chance(0.3):
            self.outputs = self.helper("predict", "model, head, x", ["return head(model(x))"])
            return f"F.cross_entropy({self.outputs}, y)"
        self.outputs = "head(model(x))"
        return f"F.cross_entropy({self.outputs}, y)"

    def backward(self) -> list[str]:
        share = {"one": "", "twice": " / 2", "loop": " / args.passes", "period": " / args.passes"}[self.passes]
        forward = f"loss = {self.loss()}{share}"
        if self.sync == "ddp" and "head(" in forward:
            forward += f"  #! wrapper => {forward.replace('model(', 'model.module(')}"
        scaled = "scaler.scale(loss).backward()  #! scaled backward => loss.backward()"
        lines = [forward, *self.with_scaler([scaled], ["loss.backward()"])]
        if self.passes == "twice":
            call = self.helper("accumulate", f"{self.state}, x, y", [*lines, "return loss"])
            return [call, "loss = " + call.replace("x, y", "x.flip(1), y")]
        if self.passes == "loop":
            pieces = "for x, y in zip(x.chunk(args.passes), y.chunk(args.passes)):"
            return block(self.pick(pieces, "for _ in range(args.passes):"), lines)
        if self.chance(0.3):
            return ["loss = " + self.helper("differentiate", f"{self.state}, x, y", [*lines, "return loss"])]
        return lines

    def reduction(self) -> list[str]:
        if self.sync != "by hand":
            return []
        start = "dist.all_reduce(p.grad, op=dist.ReduceOp.AVG"
        waits = self.pick(
            [start + ")"],
            [f"work = {start}, async_op=True)", "work.wait()  #! wait"],
            [f"{start}, async_op=True).wait()  #! wait => {start}, async_op=True)"],
        )
        lines = [line for part in ("model", "head") for line in block(f"for p in {part}.parameters():", waits)]
        return self.perhaps_helper("average_gradients", "model, head", lines)

    def clearing(self, mark: str = "") -> list[str]:
        return [f"{name}.zero_grad()  {mark or '#! clear ' + name}" for name in self.optimizers]

    def update(self) -> list[str]:
        lines = self.reduction()
        if self.clips:
            kind = self.pick("unscale", "unscale {}")
            unscale = [f"scaler.unscale_({name})  #! {kind.format(name)}" for name in self.optimizers]
            lines += self.with_scaler(unscale, [])
            lines += ["nn.utils.clip_grad_norm_([*model.parameters(), *head.parameters()], 0.2)"]
        if self.skips:
            forget = self.with_scaler(["scaler.update()"], []) if self.clips else []
            lines += block("if loss > 1.2:", [*forget, "continue"])
        if not self.clears_first:
            lines += self.clearing("#? early clear")
        around = "scaler step" if not self.clips else "scaler step after unscaling"
        steps = [f"scaler.step({name})  #! {around} => {name}.step()" for name in self.optimizers]
        steps += [f"scaler.update()  #! update  #! {around}"]
        steps = self.with_scaler(steps, [f"{name}.step()" for name in self.optimizers])
        if not self.clears_first:
            steps += [f"{line}  #! early clear" for line in self.clearing()]
        lines += self.perhaps_helper("apply_gradients", self.state, steps)
        if self.passes != "period":
            return lines
        if self.chance(0.5):
            return block("if (i + 1) % args.passes == 0:", lines)
        return [*block("if (i + 1) % args.passes != 0:", ["continue"]), *lines]

    def batches(self) -> list[str]:
        exits = [block("if i == 1 and args.skip:", ["continue"]), block("if i >= args.limit:", ["break"])]
        lines = self.pick([], [], *exits) + (self.clearing() if self.clears_first else [])
        return [*lines, *self.backward(), *self.update()]

    def validation(self) -> list[str]:
        """A call that leaves the score in `score`."""
        enter = ["model.eval()  #! eval  #! eval and train"]
        leave = ["model.train()  #! train  #! eval and train"]
        if self.modes == "each sets its own":
            enter, leave = ["model.eval()  #! eval"], []
        is_helper = self.modes == "validation restores" or self.chance(0.7)
        returns = is_helper and self.modes != "validation restores" and self.chance(0.4)
        early = block("if j == 1:", ["return score" if returns else "break"]) if returns or self.chance(0.2) else []
        body = [f"score += F.cross_entropy({self.outputs}, y).item()", *early]
        loop = block("with torch.no_grad():", block("for j, (x, y) in enumerate(held_out):", body))
        loop = ["score = 0.0", *loop]
        if not is_helper:
            return [*enter, *loop, *leave]
        if self.modes == "caller restores":
            call = self.helper("evaluate", "model, head, held_out", [*loop, "return score"])
            return [*enter, f"score = {call}", *leave]
        return ["score = " + self.helper("evaluate", "model, head, held_out", [*enter, *loop, *leave, "return score"])]

    def sum_over_ranks(self) -> list[str]:
        if self.sync == "none" or self.chance(0.6):
            return ["print(score)"]
        start = "work = dist.all_reduce(total, async_op=True)"
        wait = ["work.wait()  #! wait for the score"]
        lines = self.pick([start, *wait], ["work = None", *block("if dist.get_world_size() > 1:", [start, *wait])])
        return ["total = torch.tensor(score)", *lines, "print(total.item() / dist.get_world_size())"]

    def epochs(self) -> list[str]:
        body = self.batches()
        validate = [*self.validation(), *self.sum_over_ranks()]
        is_mid_epoch = self.modes != "each sets its own" and self.chance(0.25)
        loop = block("for i, (x, y) in enumerate(loader):", body + block("if i == 1:", validate * is_mid_epoch))
        train = ["model.train()  #! train"] if self.modes == "each sets its own" else []
        lines = self.perhaps_helper("train_epoch", f"{self.state}, loader, held_out", [*train, *loop])
        counter = self.pick("epoch", "epoch", "_", "k")
        if counter == "k":
            lines = [*block("for k in range(2):", ["print(k)"]), *lines]
        if self.sync != "none":
            lines = [f"{self.pick('sampler', 'loader.sampler')}.set_epoch({counter})  #! set_epoch", *lines]
        lines += self.pick(validate, block("if args.validate:", validate)) if not is_mid_epoch else []
        lines += [f"print({counter})"] if self.chance(0.3) else []
        first = validate if self.chance(0.25) else []
        return [*first, *block(f"for {counter} in range(args.epochs):", lines)]

    def data(self) -> list[str]:
        lines = ["data = TensorDataset(*torch.load(args.data))"]
        lines += ["held_out = DataLoader(TensorDataset(*torch.load(args.held_out)), batch_size=4)"]
        if self.sync == "none":
            return [*lines, "loader = DataLoader(data, batch_size=4)"]
        start = 'dist.init_process_group("gloo")'
        make = "sampler = DistributedSampler(data, "
        size = make + 'num_replicas=int(os.environ["WORLD_SIZE"]), rank='
        by_rank = f'{size}int(os.environ["RANK"]))  #! global rank => {size}int(os.environ["LOCAL_RANK"]))'
        seeded = f"{make}seed=args.seed)  #! sampler seed => {make}seed=args.seed + dist.get_rank())"
        lines += self.pick([start, seeded], [start, by_rank], [by_rank, start])
        return [*lines, "loader = DataLoader(data, batch_size=4, sampler=sampler)"]

    def models(self) -> list[str]:
        lines = ["torch.manual_seed(args.seed" + (")" if self.sync == "none" else " + dist.get_rank())")]
        lines += ["model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout(0.3))"]
        lines += ["head = nn.Linear(4, 3)"]
        for part in ("model", "head") if self.sync != "none" else ():
            if self.sync == "ddp":
                lines += [f"{part} = DistributedDataParallel({part}, broadcast_buffers=False)"]
            else:
                lines += block(f"for p in {part}.parameters():", ["dist.broadcast(p.data, 0)  #! broadcast"])
        owned = ["model.parameters()", "head.parameters()"]
        if len(self.optimizers) == 1:
            owned = ["[*model.parameters(), *head.parameters()]"]
        for name, parameters in zip(self.optimizers, owned, strict=True):
            lines += [f"{name} = torch.optim.SGD({parameters}, lr=args.lr, momentum=0.5)"]
        scalers = {"always": ")", "enabled": ", enabled=args.amp)", "branch": ") if args.amp else None"}
        if self.amp:
            lines += [f'scaler = torch.amp.GradScaler("cpu", growth_interval=2{scalers[self.amp]}']
        return lines

    def files(self) -> dict[str, list[str]]:
        numbers = {"seed": 1, "epochs": 2, "passes": 2, "limit": 3, "lr": 0.1}
        lines = ["parser = argparse.ArgumentParser()"]
        lines += [f'parser.add_argument("--{key}", type={type(n).__name__}, default={n})' for key, n in numbers.items()]
        lines += [f'parser.add_argument("--{flag}", action="store_true")' for flag in ("amp", "skip", "validate")]
        lines += ['parser.add_argument("--data")', 'parser.add_argument("--held-out")', "args = parser.parse_args()"]
        lines += [*self.data(), *self.models(), *self.epochs()]
        if self.chance(0.5):
            lines += ["model.eval()", "x = torch.ones(2, 3)"]
            lines += block("with torch.no_grad():", [f"print({self.outputs}.tolist())"])
        lines += ["print([w.tolist() for part in (model, head) for w in part.state_dict().values()])"]
        lines += ["dist.destroy_process_group()"] if self.sync != "none" else []
        if self.chance(0.6):
            lines = [*block("def main():", lines), "", "", *block('if __name__ == "__main__":', ["main()"])]
        names = re.findall(r"^def (\w+)", "\n".join(self.helpers), re.MULTILINE)
        if names and self.chance(0.3):
            script = [*IMPORTS, "", f"from engine import {', '.join(names)}", "", *lines]
            return {"train.py": script, "engine.py": [*IMPORTS, "", "", *self.helpers[:-2]]}
        return {"train.py": [*IMPORTS, "", "", *self.helpers, *lines]}


def split_marks(line: str) -> tuple[str, list[tuple[str, str, str | None]]]:
    """The code, and for each mark its sign, its kind and its text."""
    code, *marks = re.split(r"(?=  #[!?] )", line)
    return code, [(mark[1], mark[2], mark[3]) for mark in map(MARK.match, marks) if mark]


def depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def render(lines: list[str], bug: str | None) -> str:
    kept: list[str] = []
    for line in reversed(lines):
        code, marks = split_marks(line)
        own = next((mark for mark in marks if mark[1] == bug), None)
        if own and own[2]:
            code = " " * depth(code) + own[2]
        elif (own and own[0] == "!") or (not own and any(sign == "?" for sign, _, _ in marks)):
            continue
        # A block that has lost its last line goes too.
        if not code.endswith(":") or (kept and depth(kept[-1]) > depth(code)):
            kept.append(code)
    return "\n".join(reversed(kept)) + "\n"


def trainer(seed: int) -> Trainer:
    writer = Writer(seed)
    files = writer.files()
    bug = writer.pick(
        *sorted({kind for lines in files.values() for line in lines for _, kind, _ in split_marks(line)[1]})
    )
    flags = ["--validate", *["--skip"] * writer.chance(0.5)]
    return Trainer(
        seed,
        bug,
        {name: render(lines, None) for name, lines in files.items()},
        {name: render(lines, bug) for name, lines in files.items()},
        [[*flags, "--amp"], flags[1:]] if writer.amp in ("enabled", "branch") else [[*flags, "--amp"]],
    )
