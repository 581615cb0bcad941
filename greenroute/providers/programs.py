"""The Ollama programs that GreenRoute can run: the user's own, or a private copy."""

import os
import shutil
from pathlib import Path

from greenroute.providers.process import run_module

PRIVATE_BYTES = 24_000_000
# Where Ollama's installers put it without always adding it to PATH.
_APP_FOLDERS = ("/Applications/Ollama.app/Contents/Resources", "~/AppData/Local/Programs/Ollama")


def _which(folders: list[str]) -> Path | None:
    found = shutil.which("ollama", path=os.pathsep.join(folders))
    return Path(found) if found else None


def users_program() -> Path | None:
    return _which([*os.get_exec_path(), *(str(Path(app).expanduser()) for app in _APP_FOLDERS)])


def private_environment(folder: Path) -> dict[str, str]:
    """Keeps an Ollama's models and keys in `folder`, away from the user's own ~/.ollama."""
    return {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "OLLAMA_MODELS": str(folder / "models"),
    }


class PrivateProgram:
    def __init__(self, folder: Path) -> None:
        self._prefix = folder / "program"
        self._cache = folder / "program-cache"
        # Written last, so that an interrupted installation is never taken for a whole one.
        self._complete = self._prefix / "complete"

    def find(self) -> Path | None:
        folders = [str(self._prefix / "bin"), str(self._prefix / "Library" / "bin")]
        return _which(folders) if self._complete.exists() else None

    async def install(self) -> None:
        shutil.rmtree(self._prefix, ignore_errors=True)
        await run_module(
            "greenroute.providers.conda",
            self._prefix,
            self._cache,
            failure="Ollama could not be installed from conda-forge",
        )
        shutil.rmtree(self._cache, ignore_errors=True)
        self._complete.touch()
