"""Recomputes the figures of docs/accuracy.md from the tables of pinned commits beside it, and prints them in Markdown.

It takes each commit from a folder of clones, as OWNER/NAME, OWNER+NAME or OWNER+NAME/repo, and clones nothing. The code
is only read, never run.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from mutate import harmless_mutants, outcomes

# Code, settings and launch scripts. Data and weights would only fill the disk.
SUFFIXES = {
    *".py .ipynb .c .h .cc .cpp .cxx .hpp .cu .cuh".split(),
    *".yaml .yml .toml .json .cfg .gin .txt .lock .sh .sbatch .slurm".split(),
}
TABLES = ("well-kept", "unseen", "known-bugs", "repairs")
BATCHED_TABLES = ("unseen", "repairs")
SECONDS_FOR_A_CHECK = 300

Row = dict[str, str]
Json = dict[str, Any]
# Counts by the label of a printed row. Each figure "N of M" has two keys: its name, and its name after "of ".
Tally = defaultdict[str, Counter[str]]


class Unavailable(Exception):
    """The clones do not hold a commit, so its rows are left out."""


class CheckFailed(Exception):
    """ranklint gave no report."""


def read_table(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def git_directory(clones: Path, repo: str) -> Path:
    flat = clones / repo.replace("/", "+")
    for folder in (clones / repo, flat / "repo", flat):
        for directory in (folder / ".git", folder):
            if (directory / "objects").is_dir() and (directory / "HEAD").is_file():
                return directory
    raise Unavailable("no clone")


def git(directory: Path, *words: str, given: bytes = b"") -> bytes:
    # A partial clone would otherwise download the files that it lacks.
    variables = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    done = subprocess.run(["git", "--git-dir", directory, *words], input=given, capture_output=True, env=variables)
    if done.returncode:
        raise Unavailable("not in the clone")
    return done.stdout


def write_sources(directory: Path, revision: str, tree: Path) -> None:
    """Links, submodules and files that the clone lacks are passed over."""
    files = []
    for entry in git(directory, "ls-tree", "-r", "-z", revision).split(b"\0")[:-1]:
        header, _, name = entry.partition(b"\t")
        mode, _, blob = header.split()
        path = PurePosixPath(os.fsdecode(name))
        if mode.startswith(b"100") and path.suffix in SUFFIXES and not {"/", "..", ".git"} & set(path.parts):
            files.append((tree / path, blob))
    stream = git(directory, "cat-file", "--batch", given=b"".join(blob + b"\n" for _, blob in files))
    position = 0
    for file, _ in files:
        start = stream.index(b"\n", position) + 1
        size = stream[position:start].split()[-1]
        position = start
        if size.isdigit():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(stream[start : start + int(size)])
            position += int(size) + 1


@dataclass
class Checker:
    ranklint: Path
    clones: Path
    left_out: list[tuple[str, str, str]] = field(default_factory=list)
    has_failed: bool = False

    @contextmanager
    def checkout(self, repo: str, revision: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="ranklint-accuracy-") as folder:
            write_sources(git_directory(self.clones, repo), revision, Path(folder))
            yield Path(folder)

    def check(self, tree: Path) -> Json:
        command = [str(self.ranklint), "check", "--exit-zero", "--output-format", "json", "."]
        try:
            done = subprocess.run(command, cwd=tree, capture_output=True, timeout=SECONDS_FOR_A_CHECK)
        except subprocess.TimeoutExpired:
            raise CheckFailed(f"ranklint took over {SECONDS_FOR_A_CHECK} s") from None
        if done.returncode:
            raise CheckFailed(f"ranklint exited with {done.returncode}")
        return json.loads(done.stdout)

    @contextmanager
    def attempt(self, repo: str, commit: str) -> Iterator[None]:
        """Notes a commit that cannot be checked, and goes on after the block."""
        try:
            yield
        except (Unavailable, CheckFailed, subprocess.CalledProcessError) as error:
            self.left_out.append((repo, commit[:12], str(error)))
            self.has_failed |= not isinstance(error, Unavailable)


def count(counts: Counter[str], figure: str, passes: bool) -> None:
    counts[figure] += passes
    counts[f"of {figure}"] += 1


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    if lines := ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]:
        print(f"## {title}\n", "| " + " | ".join(header) + " |", "|---" * len(header) + "|", *lines, "", sep="\n")


def print_tally(title: str, label: str, figures: Sequence[str], tally: Tally) -> None:
    def cell(counts: Counter[str], figure: str) -> str:
        if whole := counts[f"of {figure}"]:
            return f"{counts[figure]} of {whole} ({counts[figure] / whole:.0%})"
        return str(counts[figure] or "")

    # Shorter first keeps numbered batches in order.
    rows = sorted(tally.items(), key=lambda item: (len(item[0]) if item[0].isdigit() else 0, item[0]))
    if len(rows) > 1:
        rows.append(("All", sum(tally.values(), Counter())))
    print_table(title, [label, *figures], ([name, *(cell(counts, f) for f in figures)] for name, counts in rows))


def places_of(finding: Json) -> list[str]:
    """The ways in which a table may name the finding's line, the fullest first."""
    path, line, cell = finding["path"], finding["line"], finding["cell"]
    return [f"{path}:cell {cell}:{line}"] * (cell is not None) + [f"{path}:{line}"]


def is_main_script(path: PurePosixPath) -> bool:
    return bool(re.search("train|finetune|main", path.name)) and not {"test", "tests"} & set(path.parent.parts)


@dataclass
class Precision:
    """Errors and warnings, as a table recorded them and as this build gives them."""

    by_batch: Tally = field(default_factory=lambda: defaultdict(Counter))
    by_rule: Tally = field(default_factory=lambda: defaultdict(Counter))
    without_verdict: defaultdict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))

    def add_recorded(self, batch: str, judged: list[Row]) -> None:
        for row in judged:
            for counts in (self.by_batch[batch], self.by_rule[row["rule"]]):
                count(counts, "True, as recorded", row["verdict"] == "true")

    def add_report(self, batch: str, repo: str, judged: list[Row], report: Json) -> None:
        verdicts = {(row["place"], row["rule"]): row["verdict"] for row in judged}
        still_given = set()
        for finding in report["findings"]:
            if finding["severity"] == "advice":
                continue
            rule, places = finding["rule"], places_of(finding)
            key = next(((place, rule) for place in places if (place, rule) in verdicts), None)
            for counts in (self.by_batch[batch], self.by_rule[rule]):
                if key is None:
                    counts["No verdict"] += 1
                elif key not in still_given:
                    count(counts, "True now", verdicts[key] == "true")
                    if finding["severity"] == "error":
                        count(counts, "Errors true now", verdicts[key] == "true")
            if key is None:
                self.without_verdict[repo, rule].append(places[0])
            still_given.add(key)
        for (place, rule), verdict in verdicts.items():
            for counts in (self.by_batch[batch], self.by_rule[rule]):
                count(counts, f"{verdict.capitalize()} still given", (place, rule) in still_given)
        for program in report["programs"]:
            count(self.by_batch[batch], "Programs seen whole", program["whole"])
            if is_main_script(PurePosixPath(program["path"])):
                count(self.by_batch[batch], "Main scripts seen whole", program["whole"])

    def show(self, title: str) -> None:
        figures = ["True, as recorded", "True still given", "False still given", "True now", "Errors true now"]
        figures.append("No verdict")
        seen = ["Programs seen whole", "Main scripts seen whole"]
        print_tally(title, "Batch", ["Repositories checked", *figures, *seen], self.by_batch)
        print_tally(f"{title}, by rule", "Rule", figures, self.by_rule)
        rows = ([*key, str(len(places)), places[0]] for key, places in self.without_verdict.items())
        print_table(f"{title}: findings with no verdict", ["Repository", "Rule", "Findings", "The first"], rows)


@dataclass
class PlantedBugs:
    harmless: set[tuple[str, str, str]]
    further: bool
    by_batch: Tally = field(default_factory=lambda: defaultdict(Counter))
    by_kind: Tally = field(default_factory=lambda: defaultdict(Counter))

    def add(self, ranklint: Path, batch: str, repo: str, tree: Path) -> None:
        for place, kind, is_caught in list(
            outcomes(ranklint, tree, most=1 if self.further else 4, further=self.further)
        ):
            for counts in (self.by_batch[batch], self.by_kind[kind]):
                count(counts, "Found, of all", is_caught)
                if (repo, place, kind) not in self.harmless:
                    count(counts, "Found, without the harmless", is_caught)

    def show(self, title: str) -> None:
        figures = ["Found, of all", "Found, without the harmless"]
        print_tally(f"{title}: planted bugs", "Batch", figures, self.by_batch)
        print_tally(f"{title}: planted bugs, by kind", "Bug", figures, self.by_kind)


def measure_precision(checker: Checker, title: str, rows: list[Row], planted: PlantedBugs | None) -> None:
    """A row without a verdict only pins its repository."""
    judged_in: dict[tuple[str, str, str], list[Row]] = {}
    for row in rows:
        judged = judged_in.setdefault((row.get("batch", "-"), row["repo"], row["commit"]), [])
        if row.get("verdict") in ("true", "false"):
            judged.append(row)
    precision = Precision()
    for (batch, repo, commit), judged in judged_in.items():
        precision.add_recorded(batch, judged)
        precision.by_batch[batch]["of Repositories checked"] += 1
        with checker.attempt(repo, commit), checker.checkout(repo, commit) as tree:
            precision.add_report(batch, repo, judged, checker.check(tree))
            precision.by_batch[batch]["Repositories checked"] += 1
            if planted:
                planted.add(checker.ranklint, batch, repo, tree)
    precision.show(title)
    if planted:
        planted.show(title)


def findings_about(checker: Checker, bug: Row, revision: str) -> Counter[str]:
    """Counts by severity the findings of the bug's rules that lie, or have a note, in one of its files."""
    with checker.checkout(bug["repo"], revision) as tree:
        findings = checker.check(tree)["findings"]
    rules, paths = bug["rule"].split("|"), bug["place"].split("|")
    return Counter(
        finding["severity"]
        for finding in findings
        if finding["rule"] in rules and any(place["path"] in paths for place in [finding, *finding["notes"]])
    )


def result_for(checker: Checker, bug: Row) -> str:
    """The severity with which the bug is found, or "missed". A finding that outlives the repair does not count."""
    if bug.get("state") == "live":
        found = findings_about(checker, bug, bug["commit"])
    elif found := findings_about(checker, bug, bug["commit"] + "^"):
        after = findings_about(checker, bug, bug["commit"])
        found = found - after if after.total() < found.total() else Counter()
    return next((severity for severity in ("error", "warning", "advice") if found[severity]), "missed")


def measure_recall(checker: Checker, title: str, bugs: list[Row]) -> None:
    by_batch: Tally = defaultdict(Counter)
    by_rule: Tally = defaultdict(Counter)
    misses = []
    for bug in bugs:
        tallies = by_batch[bug.get("batch", "-")], by_rule[bug["rule"].split("|")[0]]
        if "first" in bug:
            for counts in tallies:
                count(counts, "Found at first sight", bug["first"] != "missed")
        with checker.attempt(bug["repo"], bug["commit"]):
            result = result_for(checker, bug)
            for counts in tallies:
                count(counts, "Found now", result != "missed")
                counts["Of those, as advice"] += result == "advice"
            if result == "missed":
                misses.append([bug["repo"], bug["commit"][:12], bug["rule"], bug.get("cause", "-")])
    figures = ["Found at first sight"] * any("first" in bug for bug in bugs) + ["Found now", "Of those, as advice"]
    print_tally(title, "Batch", figures, by_batch)
    print_tally(f"{title}, by rule", "Rule", figures, by_rule)
    print_table(f"{title}: missed now", ["Repository", "Commit", "Rule", "Recorded cause"], misses)


def rows_of(folder: Path, table: str, batches: list[str]) -> list[Row]:
    rows = read_table(folder / f"{table}.tsv")
    if table == "well-kept":
        commits = {row["repo"]: row["commit"] for row in rows}
        for row in read_table(folder / "verdicts.tsv"):
            if row["repo"] not in commits:
                raise ValueError(f"verdicts.tsv names {row['repo']}, which well-kept.tsv does not pin")
            rows.append({**row, "commit": commits[row["repo"]]})
    return [row for row in rows if not batches or row.get("batch") in batches]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="the folder of clones")
    parser.add_argument("--ranklint", type=Path, default=Path("build/ranklint"))
    parser.add_argument("--docs", type=Path, default=Path(__file__).parent.parent / "docs", help="where the tables are")
    parser.add_argument("--table", nargs="+", choices=TABLES, help="only these tables")
    parser.add_argument("--batch", nargs="+", default=[], help="only these batches of unseen and repairs")
    parser.add_argument("--planted", action="store_true", help="also plant bugs in well-kept and unseen, which is slow")
    parser.add_argument("--further", action="store_true", help="with --planted: the further kinds of bugs")
    options = parser.parse_args()
    if not options.clones.is_dir():
        parser.error(f"{options.clones}: no such folder")
    if not options.ranklint.is_file():
        parser.error(f"{options.ranklint}: no such file")
    try:
        names = options.table or (BATCHED_TABLES if options.batch else TABLES)
        tables = {name: rows_of(options.docs, name, options.batch) for name in names}
        harmless = harmless_mutants(options.docs / "harmless-mutants.tsv" if options.planted else None)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if unknown := set(options.batch) - {row.get("batch") for rows in tables.values() for row in rows}:
        parser.error(f"no such batch: {', '.join(sorted(unknown))}")

    warnings.simplefilter("ignore")  # Python's parser warns about the code in which bugs are planted.
    checker = Checker(options.ranklint.resolve(), options.clones)
    for name, rows in tables.items():
        if name in ("well-kept", "unseen"):
            planted = PlantedBugs(harmless, options.further) if options.planted else None
            measure_precision(checker, f"{name}.tsv", rows, planted)
        else:
            measure_recall(checker, f"{name}.tsv", rows)
    print_table("Left out", ["Repository", "Commit", "Why"], dict.fromkeys(checker.left_out))
    return int(checker.has_failed)


if __name__ == "__main__":
    sys.exit(main())
