"""Names every Python file of the standard library, and of some folders, to `ranklint check`.

It fails on a crash, and on a file that Python accepts but ranklint cannot read or finds a syntax error in.
"""

import argparse
import json
import re
import subprocess
import sys
import sysconfig
import tempfile
import warnings
from collections import Counter
from pathlib import Path

BATCH = 400


def python_accepts(path: Path) -> bool:
    try:
        compile(path.read_bytes(), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def skipped_of(ranklint: Path, paths: list[Path]) -> dict[Path, str]:
    """The reason for each file that is not checked in full. A crash is narrowed down to its file."""
    with tempfile.TemporaryDirectory() as empty:
        command = [str(ranklint), "check", "--isolated", "--exit-zero", "--output-format", "json"]
        done = subprocess.run([*command, *paths], cwd=empty, capture_output=True)
        if done.returncode == 0:
            return {Path(empty, each["path"]).resolve(): each["reason"] for each in json.loads(done.stdout)["skipped"]}
    if len(paths) == 1:
        return {paths[0]: f"crash, with status {done.returncode}"}
    return skipped_of(ranklint, paths[::2]) | skipped_of(ranklint, paths[1::2])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranklint", type=lambda word: Path(word).absolute())
    parser.add_argument("folders", type=Path, nargs="*")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    library = Path(sysconfig.get_path("stdlib"))
    found = [path for path in library.rglob("*.py") if "site-packages" not in path.parts]
    found += [path for folder in arguments.folders for path in folder.rglob("*.py")]
    paths = sorted({path.resolve() for path in found if path.is_file()})

    verdicts: Counter[str] = Counter()
    for start in range(0, len(paths), BATCH):
        for path, reason in skipped_of(arguments.ranklint, paths[start : start + BATCH]).items():
            if not reason.startswith("crash") and not python_accepts(path):
                verdicts["refused by Python too"] += 1
                continue
            verdicts["past a limit" if re.search(r"\btoo |larger than", reason) else "wrong"] += 1
            print(f"{path}: {reason}", flush=True)
    print(f"{len(paths)} files", *(f"{count} {verdict}" for verdict, count in verdicts.items()), sep=", ")
    return 1 if verdicts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
