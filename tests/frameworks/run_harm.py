"""Runs the programs whose paths come as JSON, and prints what each leaves in `result` on rank 0."""

import json
import os
import runpy
import sys
from pathlib import Path

from launch import in_processes


def run(rank, folder, path):
    os.chdir(folder)
    return runpy.run_path(path)["result"]


def main():
    paths = json.load(sys.stdin)
    with_jax = [path for path in paths if "import jax" in Path(path).read_text()]
    import torch.distributed.checkpoint.state_dict  # noqa: F401 once, and not on each rank

    results = {path: in_processes(2, run, path)[0] for path in paths if path not in with_jax}
    # JAX starts threads, after which no process may fork.
    results |= {path: runpy.run_path(path)["result"] for path in with_jax}
    print(json.dumps(results))


main()
