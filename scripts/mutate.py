"""Plants one bug at a time in a scratch copy of each repository, and counts how many ranklint finds.

It prints a line for each mutant, and then the counts. The code is only read, never run.
"""

import argparse
import csv
import json
import random
import re
import shutil
import subprocess
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import further_mutants
from mutants import OPERATORS, WRAPS, Mutant, Program, planted

TESTS = re.compile(r"(^|/)(tests?|test_utils|benchmarks?|docs?)/|(^|/)test_[^/]*$|_test\.py$")
SIGNS = re.compile(r"backward|dist\b|pmean|hvd|average_loss|set_epoch|\.eval\(")
FURTHER_SIGNS = re.compile(r"DistributedSampler|load_state_dict|set_device|torch\.save|random\.split")


def sources(tree: Path) -> dict[str, str]:
    texts = {}
    for path in sorted(tree.rglob("*.py")):
        try:
            texts[str(path.relative_to(tree))] = path.read_text(encoding="utf-8")
        except (OSError, UnicodeDecodeError):
            continue
    return texts


def chosen_mutants(texts: dict[str, str], most: int, further: bool = False) -> Iterator[tuple[str, Mutant]]:
    """A seeded sample of each kind, so that no repository outweighs the rest."""
    wraps = any(WRAPS.search(text) for text in texts.values())
    by_kind = defaultdict(list)
    for path, text in texts.items():
        if TESTS.search(path) or not (SIGNS.search(text) or (further and FURTHER_SIGNS.search(text))):
            continue
        try:
            program = Program(text, wraps)
        except (SyntaxError, ValueError):
            continue
        for operator in further_mutants.OPERATORS if further else OPERATORS:
            for mutant in operator(program):
                by_kind[mutant.kind].append((path, mutant))
    for mutants in by_kind.values():
        yield from random.Random(0).sample(mutants, min(most, len(mutants)))


def serious_findings(ranklint: Path, folder: Path) -> Counter[tuple[str, str]]:
    """By rule and message, since a planted bug may take the place of another that the same rule finds."""
    command = [str(ranklint), "check", "--isolated", "--exit-zero", "--output-format", "json"]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    return Counter((found["rule"], found["message"]) for found in report["findings"] if found["severity"] != "advice")


def copy_settings(tree: Path, scratch: Path) -> None:
    """They choose the classes that a trainer builds."""
    for path in tree.rglob("*"):
        if path.suffix in (".yaml", ".yml", ".toml", ".json") and path.is_file():
            copy = scratch / path.relative_to(tree)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def outcomes(ranklint: Path, tree: Path, most: int, further: bool) -> Iterator[tuple[str, str, bool]]:
    texts = sources(tree)
    scratch = Path(tempfile.mkdtemp())
    try:
        for path, text in texts.items():
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / path).write_text(text, encoding="utf-8")
        copy_settings(tree, scratch)
        before = serious_findings(ranklint, scratch)
        for path, mutant in chosen_mutants(texts, most, further):
            (scratch / path).write_text(planted(texts[path], mutant), encoding="utf-8")
            added = serious_findings(ranklint, scratch) - before
            is_caught = any(rule in mutant.rules.split("|") for rule, _ in added)
            (scratch / path).write_text(texts[path], encoding="utf-8")
            yield f"{path}:{mutant.node.lineno}", mutant.kind, is_caught
    finally:
        shutil.rmtree(scratch)


def harmless_mutants(table: Path | None) -> set[tuple[str, str, str]]:
    if table is None:
        return set()
    with table.open(newline="", encoding="utf-8") as file:
        return {(row["repo"], row["place"], row["kind"]) for row in csv.DictReader(file, delimiter="\t")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", metavar="[NAME=]FOLDER")
    parser.add_argument("--ranklint", type=Path, default=Path("build/ranklint"))
    parser.add_argument("--most", type=int, default=4, help="mutants of each kind in each repository")
    parser.add_argument("--further", action="store_true", help="plant the further kinds in place of the basic ones")
    parser.add_argument("--harmless", type=Path, help="a table of mutants to leave out: repo, place, kind")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    harmless = harmless_mutants(options.harmless)
    planted_of: Counter[str] = Counter()
    caught_of: Counter[str] = Counter()
    for tree in options.trees:
        name, _, folder = tree.rpartition("=")
        if not Path(folder).is_dir():
            parser.error(f"{folder}: no such folder")
        for place, kind, is_caught in outcomes(options.ranklint.resolve(), Path(folder), options.most, options.further):
            is_left_out = (name or folder, place, kind) in harmless
            print(
                name or folder,
                place,
                kind,
                "harmless" if is_left_out else "caught" if is_caught else "missed",
                sep="\t",
            )
            planted_of[kind] += not is_left_out
            caught_of[kind] += is_caught and not is_left_out
    for kind, count in sorted(planted_of.items()):
        print(f"{caught_of[kind]:4} of {count:4}  {kind}")
    print(f"{caught_of.total():4} of {planted_of.total():4}  in all")


if __name__ == "__main__":
    main()
