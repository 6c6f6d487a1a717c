"""Installs conda-forge packages with no conda on the machine. Usage: install_with_rattler.py LIST FOLDER"""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def create(pins: Path, folder: Path) -> None:
    specs = [line for line in pins.read_text().splitlines() if line and not line.startswith("#")]
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=folder.resolve(), show_progress=False)


asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
