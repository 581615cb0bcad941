"""Fetching what is missing: a private Ollama, and a model."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import ollama
from filelock import AsyncFileLock, Timeout

from greenroute.errors import SetupError
from greenroute.providers import smollm
from greenroute.providers.download import download, list_files
from greenroute.providers.ollama_api import CLIENT_ERRORS, OllamaApi, find_model, full_name
from greenroute.providers.programs import PRIVATE_BYTES, PrivateProgram
from greenroute.providers.status import EngineStatus, size_text
from greenroute.settings import Settings

# Ollama is silent while it checks a large file that it has pulled.
_PULL_SILENCE_SECONDS = 300


class Setup:
    """Each step raises `SetupError`, and carries on where it stopped when it is run again."""

    def __init__(
        self, folder: Path, settings: Settings, report: Callable[[EngineStatus], None]
    ) -> None:
        self.program = PrivateProgram(folder)
        self.model = settings.local_model or smollm.DEFAULT_MODEL
        self._source = smollm.SOURCES.get(full_name(self.model))
        self._folder = folder
        self._settings = settings
        self._report = report
        self._pulled_bytes = 0

    def describe(self, with_program: bool) -> str:
        """What would be downloaded, and how large it is."""
        model = f"{self.model} from Ollama's registry, which gives its size as the download starts"
        if source := self._source:
            model = (
                f"{self.model} (about {size_text(source.registry_bytes)} from Ollama's registry, "
                f"or {size_text(source.weights_bytes)} from Hugging Face if that can't be reached)"
            )
        program = f"a private Ollama (about {size_text(PRIVATE_BYTES)}) and "
        return program + model if with_program else model

    async def fetch_program(self) -> None:
        async with self._alone():
            await self._private_program()

    async def fetch_model(self, api: OllamaApi) -> None:
        async with self._alone():
            if find_model(await api.installed(), self.model):
                return  # another process fetched it while this one waited
            try:
                await self._pull(api)
            except CLIENT_ERRORS as error:
                # Ollama reports the registry's failures inside its stream, without a status.
                registry_failed = isinstance(error, ollama.ResponseError) and error.status_code < 0
                if not registry_failed or self._pulled_bytes or self._source is None:
                    reason = _reason(error)
                    raise SetupError(f"Ollama could not pull {self.model}: {reason}.") from error
                await self._import(api, self._source)
            shutil.rmtree(self._folder / "import", ignore_errors=True)

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        self._settings.make_home()
        lock = AsyncFileLock(self._folder / "setup.lock")
        try:
            self._folder.mkdir(exist_ok=True)
            try:
                await lock.acquire(blocking=False)
            except Timeout:
                self._say("Waiting for another GreenRoute process to set up the local model.")
                await lock.acquire(poll_interval=0.2)
            yield
        except CLIENT_ERRORS as error:
            raise SetupError(f"{self.model} could not be set up: {_reason(error)}.") from error
        finally:
            await lock.release()

    def _say(self, detail: str, done: int = 0, total: int = 0) -> None:
        self._report(EngineStatus("downloading", detail, done, total))

    async def _private_program(self) -> Path:
        if self.program.find() is None:
            self._say(f"Installing a private Ollama in {self._folder}.")
            await self.program.install()
        if program := self.program.find():
            return program
        raise SetupError("conda-forge's package holds no Ollama program for this system.")

    async def _pull(self, api: OllamaApi) -> None:
        self._say(f"Asking Ollama's registry for {self.model}.")
        self._pulled_bytes = 0
        async with asyncio.timeout(_PULL_SILENCE_SECONDS) as silence:
            total = 0
            async for step in await api.client.pull(self.model, stream=True):
                silence.reschedule(asyncio.get_running_loop().time() + _PULL_SILENCE_SECONDS)
                # The largest layer is the weights. The others are a few lines of text.
                if step.total and step.total >= total:
                    total, self._pulled_bytes = step.total, step.completed or 0
                    detail = (
                        f"Downloading {self.model} ({size_text(total)}) from Ollama's registry."
                    )
                    self._say(detail, self._pulled_bytes, total)

    async def _import(self, api: OllamaApi, source: smollm.Source) -> None:
        self._say("Ollama's registry can't be reached, so Hugging Face is tried.")
        workshop = self._folder / "import"
        digests = await self._download(source.repository, smollm.blob_store(workshop))
        program = await self._private_program()
        self._say(f"Converting {self.model} for Ollama, which can take a few minutes.")
        weights = await smollm.convert(program, workshop, digests, self._settings)
        await smollm.add_to_ollama(api, self.model, weights)

    async def _download(self, repository: str, blobs: Path) -> dict[str, str]:
        files = await asyncio.to_thread(list_files, repository, smollm.FILES)
        total = sum(file.size for file in files)
        blobs.mkdir(parents=True, exist_ok=True)
        needed = total * smollm.DISK_PER_BYTE - sum(blob.stat().st_size for blob in blobs.iterdir())
        if needed > (free := shutil.disk_usage(blobs).free):
            raise SetupError(
                f"Setting up {self.model} needs {size_text(needed)} of disk for a while, "
                f"and {self._folder} has {size_text(free)}."
            )
        detail = f"Downloading {self.model} ({size_text(total)}) from Hugging Face."
        digests, done = {}, 0

        def on_progress(count: int) -> None:
            self._say(detail, done + count, total)

        for file in files:
            digests[file.name] = await download(file, blobs, on_progress)
            done += file.size
        return digests


def _reason(error: Exception) -> str:
    text = error.error if isinstance(error, ollama.ResponseError) else str(error)
    return str(text).strip()[:300].rstrip(".") or "it stopped answering"
