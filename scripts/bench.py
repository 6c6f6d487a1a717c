"""Measures `ranklint check` beside `ruff check --isolated --no-cache`, with hyperfine: whole trees, single files as a
hook passes them, threads, and inputs that grow tenfold.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ONLY_PYTHON = "--exclude=*.c,*.cc,*.cpp,*.cxx,*.cu,*.h,*.hh,*.hpp,*.hxx,*.cuh"
TRAINING_WORDS = ("backward", "optimizer", "Distributed", "accelerator", "GradientTape", "dist.")
HOOK_SAMPLES = 7
TRAINER = """\
import torch
import torch.distributed as dist


def train_{n}(net, dataset, options):
    dist.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(net)
    optimizer = torch.optim.SGD(model.parameters(), lr=options.rate)
    sampler = torch.utils.data.DistributedSampler(dataset)
    value = options.start
{branches}
    for epoch in range(10):
        for x, y in torch.utils.data.DataLoader(dataset, sampler=sampler):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(x), y).backward()
            optimizer.step()
"""
HELPER = "def helper_{n}(items, scale={n}):\n    return [item * scale for item in items if item > {n}]\n\n\n"

Command = list[str]


class Cost(NamedTuple):
    milliseconds: float  # both times are medians
    cpu_milliseconds: float
    mebibytes: float


def peak_mebibytes(command: Command, folder: Path) -> float:
    with tempfile.NamedTemporaryFile("r") as result:
        timed = ["/usr/bin/time", "--format", "%M", "--output", result.name, *command]
        subprocess.run(timed, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return int(result.read()) / 1024


def measure(commands: list[Command], folder: Path, runs: int) -> list[Cost]:
    """The commands take turns, so that a change in the machine's load meets them all.

    Each has --exit-zero, so a tool that gives up early fails the run instead of winning it.
    """
    peaks = [peak_mebibytes(command, folder) for command in commands]  # which also warms the caches
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "results.json")
        turns = [shlex.join(command) for command in commands] * runs
        hyperfine = ["hyperfine", "--shell=none", "--runs=1", f"--export-json={export}", *turns]
        subprocess.run(hyperfine, cwd=folder, check=True, capture_output=True)
        results = json.loads(export.read_text())["results"]
    return [
        Cost(
            1000 * statistics.median(result["mean"] for result in results[number :: len(commands)]),
            1000 * statistics.median(result["user"] + result["system"] for result in results[number :: len(commands)]),
            peak,
        )
        for number, peak in enumerate(peaks)
    ]


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*("---" for _ in cells))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def name_of(tree: Path) -> str:
    """A folder that is named for a commit says less than its parent."""
    return tree.parent.name if len(tree.name) == 40 else tree.name


def compare_trees(ranklint: Command, ruff: Command, trees: list[Path], runs: int) -> None:
    heading("Trees", "ranklint, ms", "Ruff, ms", "Ratio", "Ratio of CPU time", "ranklint, MiB", "Ruff, MiB")
    top, paths = Path(os.path.commonpath(trees)), [str(tree) for tree in trees]
    cases = [(f"{name_of(tree)}, Python", tree, [ONLY_PYTHON], ["."]) for tree in trees]
    cases += [("Together, Python", top, [ONLY_PYTHON], paths), ("Together, with C and C++", top, [], paths)]
    for label, folder, flags, targets in cases:
        ours, theirs = measure([ranklint + flags + targets, ruff + targets], folder, runs)
        times = (f"{cost.milliseconds:.0f}" for cost in (ours, theirs))
        ratios = (ours.milliseconds / theirs.milliseconds, ours.cpu_milliseconds / theirs.cpu_milliseconds)
        row(label, *times, *(f"{ratio:.2f}" for ratio in ratios), f"{ours.mebibytes:.0f}", f"{theirs.mebibytes:.0f}")


def compare_threads(ranklint: Command, trees: list[Path], runs: int) -> None:
    heading("Together, Python", "1 thread, ms", "2 threads, ms", "Speed-up", "Output of 1, 2 and 7 threads")
    top = Path(os.path.commonpath(trees))
    commands = [["env", f"RANKLINT_THREADS={count}", *ranklint, ONLY_PYTHON, *map(str, trees)] for count in (1, 2, 7)]
    one, two = (cost.milliseconds for cost in measure(commands[:2], top, runs))
    outputs = {subprocess.check_output(command, cwd=top, stderr=subprocess.STDOUT) for command in commands}
    row("ranklint", f"{one:.0f}", f"{two:.0f}", f"{one / two:.2f}", "the same" if len(outputs) == 1 else "DIFFERENT")


def compare_hooks(ranklint: Command, ruff: Command, trees: list[Path], runs: int) -> None:
    heading("One file", "ranklint, median ms", "Slowest", "Ruff, median ms")
    for tree in trees:
        texts = {path: path.read_text(errors="replace") for path in sorted(tree.rglob("*.py")) if path.is_file()}
        scripts = [path for path, text in texts.items() if ".backward(" in text and "__main__" in text]
        others = [path for path, text in texts.items() if not any(word in text for word in TRAINING_WORDS)]
        for kind, paths in ("training script", scripts), ("no training code", others):
            count = min(len(paths), HOOK_SAMPLES)
            sample = [str(paths[(2 * i + 1) * len(paths) // (2 * count)]) for i in range(count)]
            commands = [[*tool, "--force-exclude", path] for tool in (ranklint, ruff) for path in sample]
            if sample:
                times = [cost.milliseconds for cost in measure(commands, tree, runs)]
                ours, theirs = times[:count], times[count:]
                figures = statistics.median(ours), max(ours), statistics.median(theirs)
                row(f"{name_of(tree)}, {kind}", *(f"{figure:.0f}" for figure in figures))


def trainer(number: int = 0, branches: int = 0) -> str:
    tests = "".join(f"    if options.flag_{n}:\n        value = value + {n}\n" for n in range(branches))
    return TRAINER.format(n=number, branches=tests)


def helpers(count: int) -> str:
    return "".join(HELPER.format(n=n) for n in range(count))


GROWTH: list[tuple[str, int, Callable[[int], dict[str, str]]]] = [
    ("Files", 1000, lambda size: {"train.py": trainer()} | {f"m{n}.py": helpers(50) for n in range(size)}),
    ("Functions in one file", 3000, lambda size: {"train.py": helpers(size) + trainer()}),
    ("Training loops in one file", 20, lambda size: {"train.py": "".join(trainer(n) for n in range(size))}),
    ("Entry points", 100, lambda size: {f"train_{n}.py": trainer(n) for n in range(size)}),
    ("Branches", 2500, lambda size: {"train.py": trainer(branches=size)}),
]


def compare_growth(ranklint: Command, runs: int) -> None:
    heading("Ten times the", "From", "CPU ms", "Times the time", "Times the memory")
    for label, size, make in GROWTH:
        costs = []
        for files in make(size), make(10 * size):
            with tempfile.TemporaryDirectory() as folder:
                for name, text in files.items():
                    Path(folder, name).write_text(text)
                report = json.loads(subprocess.check_output([*ranklint, "--output-format=json"], cwd=folder))
                if report["skipped"] or not report["findings"]:
                    raise SystemExit(f"{label}: the input was not checked in full")
                costs += measure([ranklint], Path(folder), runs)
        small, large = costs
        ratios = large.cpu_milliseconds / small.cpu_milliseconds, large.mebibytes / small.mebibytes
        times = f"{small.cpu_milliseconds:.0f} to {large.cpu_milliseconds:.0f}"
        row(label, str(size), times, *(f"{ratio:.1f}" for ratio in ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "ranklint", "ruff":
        parser.add_argument(name, type=lambda word: Path(word).absolute())
    parser.add_argument("trees", nargs="+", type=lambda word: Path(word).absolute())
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    ranklint = [str(arguments.ranklint), "check", "--isolated", "--exit-zero"]
    ruff = [str(arguments.ruff), "check", "--isolated", "--no-cache", "--exit-zero"]
    compare_growth(ranklint, arguments.runs)
    compare_trees(ranklint, ruff, arguments.trees, arguments.runs)
    compare_threads(ranklint, arguments.trees, arguments.runs)
    compare_hooks(ranklint, ruff, arguments.trees, min(arguments.runs, 3))


if __name__ == "__main__":
    main()
