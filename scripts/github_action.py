"""What action.yml runs: annotates the findings, and writes the job summary.

Usage: github_action.py RANKLINT SINCE ARGS
"""

import json
import os
import shlex
import subprocess
import sys
from typing import Any

# GitHub drops a summary of more than 1 MiB.
MOST_ROWS = 200
LONGEST_CELL = 400
TROUBLE = 2


def as_text(text: str) -> str:
    """Markdown that shows exactly this text, on one line. As code, it holds no link, mention or emoji."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[:LONGEST_CELL])
    return "<code>" + "".join(c if c.isalnum() or c in " -,/" else f"&#{ord(c)};" for c in shown) + "</code>"


def table(titles: list[str], rows: list[list[str]]) -> list[str]:
    if not rows:
        return []
    lines = [titles, ["---"] * len(titles), *([as_text(cell) for cell in row] for row in rows[:MOST_ROWS])]
    rest = [f"And {len(rows) - MOST_ROWS} more.", ""] if len(rows) > MOST_ROWS else []
    return [*(f"| {' | '.join(cells)} |" for cells in lines), "", *rest]


def place(finding: dict[str, Any]) -> str:
    cell = f"cell {finding['cell']}:" if finding["cell"] else ""
    return f"{finding['path']}:{cell}{finding['line']}"


def summary(report: dict[str, Any], since: str) -> list[str]:
    findings = [[found["severity"], found["rule"], place(found), found["message"]] for found in report["findings"]]
    count = f"{len(findings) or 'No'}{' new' if since else ''} finding{'' if len(findings) == 1 else 's'}."
    skipped = [[file["path"], file["reason"]] for file in report["skipped"]]
    return [
        count,
        "",
        *table(["Severity", "Rule", "Place", "Consequence"], findings),
        *table(["Not checked in full", "Reason"], skipped),
    ]


def append(variable: str, lines: list[str]) -> None:
    with open(os.environ.get(variable, os.devnull), "a", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")


def main(ranklint: str, since: str, args: str) -> int:
    command = [ranklint, "check", *([f"--since={since}"] if since else []), *shlex.split(args)]
    end = command.index("--") if "--" in command else len(command)

    def printing(output_format: str) -> list[str]:
        return [*command[:end], f"--output-format={output_format}", *command[end:]]

    done = subprocess.run(printing("json"), capture_output=True, encoding="utf-8", errors="replace")
    report = json.loads(done.stdout) if done.stdout.startswith("{") else {}
    if "findings" not in report:
        problem = done.stderr.strip() if done.returncode >= TROUBLE else "these args leave ranklint no report to print"
        print("::error title=ranklint::" + problem.replace("%", "%25").replace("\n", "%0A"))
        append("GITHUB_STEP_SUMMARY", ["## ranklint", "", as_text(problem)])
        return TROUBLE
    append("GITHUB_STEP_SUMMARY", ["## ranklint", "", *summary(report, since)])
    append("GITHUB_OUTPUT", [f"findings={len(report['findings'])}"])
    return max(done.returncode, subprocess.run(printing("github")).returncode)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
