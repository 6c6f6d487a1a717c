"""Installs conda-forge packages with no conda on the machine. Usage: install_with_rattler.py LIST FOLDER"""

import asyncio
import os
import re
import sys
from pathlib import Path

from rattler import VirtualPackage, VirtualPackageOverrides, install, solve


def has_avx2() -> bool:
    processors = Path("/proc/cpuinfo")
    return processors.exists() and "avx2" in processors.read_text().split()


async def create(pins: Path, folder: Path) -> None:
    lines = [line for line in pins.read_text().splitlines() if line and not line.startswith("#")]
    # conda's `name=1.2=build` is `name 1.2.* build` to rattler.
    specs = [re.sub(r"^([\w.-]+)=([\d.]*\d)(?:\.\*)?=", r"\1 \2.* ", line) for line in lines]
    # rattler names the very processor, such as zen3, which TensorFlow's dependencies may have no build for.
    if has_avx2():
        os.environ.setdefault("CONDA_OVERRIDE_ARCHSPEC", "x86_64_v3")
    machine = VirtualPackage.detect(VirtualPackageOverrides.from_env())
    records = await solve(["conda-forge"], specs, virtual_packages=machine)
    await install(records, target_prefix=folder.resolve(), show_progress=False)


asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
