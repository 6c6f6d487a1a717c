"""Installs conda-forge packages with no conda on the machine. Usage: install_with_rattler.py LIST FOLDER"""

import asyncio
import re
import sys
from pathlib import Path

from rattler import VirtualPackage, VirtualPackageOverrides, install, solve


async def create(pins: Path, folder: Path) -> None:
    lines = [line for line in pins.read_text().splitlines() if line and not line.startswith("#")]
    # conda's `name=1.2=build` is `name 1.2.* build` to rattler.
    specs = [re.sub(r"^([\w.-]+)=([\d.]*\d)(?:\.\*)?=", r"\1 \2.* ", line) for line in lines]
    machine = VirtualPackage.detect(VirtualPackageOverrides.from_env())  # CONDA_OVERRIDE_ARCHSPEC and its kin
    records = await solve(["conda-forge"], specs, virtual_packages=machine)
    await install(records, target_prefix=folder.resolve(), show_progress=False)


asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
