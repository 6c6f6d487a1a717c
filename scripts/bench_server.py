"""Times `ranklint server` beside `ruff server` from a keystroke to its diagnostics, and watches the memory of both.

Both get the same keys, one at a time, above the last line of FILE that holds ".step(". FILE itself is not changed.
Ruff's settings must not exclude it, or Ruff never answers.
"""

import argparse
import ast
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Each round has names of its own, as new code would.
PASSAGE = """\
# Keep the largest norm of round {n}.
norms_{n} = [weight.norm() for weight in model.parameters()]
print("largest norm {n}:", max(norms_{n}, default=0.0))
"""
KINDS = ("comment", "half typed", "lone name", "whole code")


class Server:
    def __init__(self, program: Path, project: Path, file: Path) -> None:
        self.name, self.uri, self.version = program.name, file.as_uri(), 1
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([program, "server"], cwd=project, **pipes)
        folders = [{"uri": project.as_uri(), "name": project.name}]
        self.send("initialize", {"capabilities": {}, "workspaceFolders": folders}, id=0)
        self.receive()
        self.send("initialized", {})
        item = {"uri": self.uri, "languageId": "python", "version": self.version, "text": file.read_text()}
        self.opening_time = self.timed("textDocument/didOpen", {"textDocument": item})

    def send(self, method: str, params: object, **rest: object) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> tuple[Any, float]:
        """A message, and when its last byte came."""
        assert self.process.stdout
        header = self.process.stdout.readline()
        if not header:
            sys.exit(f"{self.name} has ended")
        while self.process.stdout.readline().strip():
            pass
        body = self.process.stdout.read(int(header.partition(b":")[2]))
        arrival = time.perf_counter()
        return json.loads(body), arrival

    def timed(self, method: str, params: object) -> float:
        """The milliseconds until the diagnostics of the current version come."""
        start = time.perf_counter()
        self.send(method, params)
        while True:
            message, arrival = self.receive()
            about = message.get("params") or {}
            if (about.get("uri"), about.get("version")) == (self.uri, self.version):
                return 1000 * (arrival - start)

    def edit(self, change: object) -> float:
        self.version += 1
        identifier = {"uri": self.uri, "version": self.version}
        return self.timed("textDocument/didChange", {"textDocument": identifier, "contentChanges": [change]})

    def mebibytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) / 1024

    def close(self) -> None:
        self.send("shutdown", None, id=1)
        self.send("exit", None)
        self.process.communicate()


def kind_of(line: str) -> str:
    if not line or line.startswith("#"):
        return "comment"
    if line.strip().isidentifier():
        return "lone name"
    try:
        ast.parse(line)
    except SyntaxError:
        return "half typed"
    return "whole code"


def keystrokes(file: Path) -> Iterator[tuple[str, object]]:
    """The kind and the change of each key, without end. After each round its lines are deleted again."""
    lines = file.read_text().splitlines()
    anchors = [number for number, line in enumerate(lines) if ".step(" in line]
    if not anchors:
        sys.exit(f'{file} has no line with ".step("')
    top = anchors[-1]
    indent = lines[top].removesuffix(lines[top].lstrip())

    def change(start: tuple[int, int], end: tuple[int, int], text: str) -> object:
        first, last = ({"line": line, "character": column} for line, column in (start, end))
        return {"range": {"start": first, "end": last}, "text": text}

    for round_number in itertools.count():
        passage = PASSAGE.format(n=round_number).splitlines()
        for number, line in enumerate(passage, start=top):
            yield "comment", change((number, 0), (number, 0), indent + "\n")
            for column, key in enumerate(line):
                at = number, len(indent) + column
                yield kind_of(line[: column + 1]), change(at, at, key)
        yield "whole code", change((top, 0), (top + len(passage), 0), "")


def row(label: str, cells: list[str]) -> None:
    print(f"{label:<24}" + "".join(f"{cell:>24}" for cell in cells), flush=True)


def spread(times: list[float]) -> str:
    if len(times) < 2:
        return "too few"
    percentiles = statistics.quantiles(times, n=100, method="inclusive")
    return " / ".join(f"{percentiles[percent - 1]:.1f}" for percent in (50, 95, 99))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "ranklint", "ruff", "project":
        parser.add_argument(name, type=lambda word: Path(word).absolute())
    parser.add_argument("file", help="its path from the project")
    parser.add_argument("--edits", type=int, default=10_000)
    arguments = parser.parse_args()
    file = arguments.project / arguments.file
    if not file.is_file():
        parser.error(f"{file} is no file")
    servers = [Server(program, arguments.project, file) for program in (arguments.ranklint, arguments.ruff)]

    row("Resident MiB", [server.name for server in servers])
    times: list[tuple[str, list[float]]] = []
    for kind, change in itertools.islice(keystrokes(file), arguments.edits):
        times.append((kind, [server.edit(change) for server in servers]))
        if len(times) % max(arguments.edits // 10, 1) == 0:
            row(f"  after {len(times)} edits", [f"{server.mebibytes():.1f}" for server in servers])

    row("Milliseconds", ["median / 95th / 99th" for _ in servers])
    row("  opening the file", [f"{server.opening_time:.1f}" for server in servers])
    for wanted in (*KINDS, "all"):
        chosen = [each for kind, each in times if wanted in (kind, "all")]
        row(f"  {wanted} ({len(chosen)})", [spread([each[i] for each in chosen]) for i in range(len(servers))])
    for server in servers:
        server.close()


if __name__ == "__main__":
    main()
