"""Installs the newest packages of conda-forge that match: conda_install.py FOLDER SPEC..."""

import asyncio
import os
import sys

import rattler


async def install(folder: str, specs: list[str]) -> None:
    packages = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, target_prefix=folder, show_progress=False)
    named = {spec.split()[0] for spec in specs}
    print(", ".join(f"{each.name.normalized} {each.version}" for each in packages if each.name.normalized in named))


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # Rattler's threads can crash an interpreter that shuts down in the usual way.
    sys.stdout.flush()
    os._exit(0)
