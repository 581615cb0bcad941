"""Install Ollama from conda-forge into a folder, with no installer and no root.

Run as a program, `python -m greenroute.providers.conda PREFIX CACHE`, to keep the package index
out of the server's memory.
"""

import asyncio
import sys
from pathlib import Path

import rattler

# The release that the import from Hugging Face and the shipped thresholds were measured on.
_SPEC = "ollama 0.24.* cpu*"


async def install(prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [_SPEC],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*map(Path, sys.argv[1:])))
