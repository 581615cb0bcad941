"""Downloading from Hugging Face in a way that survives interruption.

huggingface_hub finds the files, but would start an interrupted one again from nothing.
"""

import asyncio
import hashlib
from collections.abc import Callable
from pathlib import Path

import aiohttp
from msgspec import Struct
from yarl import URL

from greenroute.errors import SetupError
from greenroute.providers.network import web_session

_TRIES_WITHOUT_PROGRESS = 3
_PAUSE_SECONDS = 1.0
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=30, sock_read=120)


class RemoteFile(Struct, frozen=True):
    name: str
    url: str
    size: int
    # A large file's SHA-256; a small one's is a git hash.
    etag: str


def list_files(repository: str, names: tuple[str, ...]) -> list[RemoteFile]:
    """Blocks, also on a slow import."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    files = []
    for name in names:
        url = hf_hub_url(repository, name)
        try:
            found = get_hf_file_metadata(url, token=False, timeout=30)
        except Exception as error:  # its own errors, and those of its HTTP library
            reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise SetupError(f"{repository} can't be had from Hugging Face: {reason}.") from error
        if not found.size or not found.etag or not found.etag.isalnum():
            raise SetupError(f"Hugging Face gave no size or checksum for {url}.")
        files.append(RemoteFile(name, url, found.size, found.etag))
    return files


async def download(file: RemoteFile, blobs: Path, on_progress: Callable[[int], None]) -> str:
    """Fetch the file into an Ollama blob store, and give its SHA-256."""
    if (blobs / f"sha256-{file.etag}").exists():
        return file.etag
    partial = blobs / f"{file.etag}.part"
    partial.touch()
    tries = 0
    async with web_session(URL(file.url)) as session:
        while (had := partial.stat().st_size) < file.size:
            reason = "the file ended early"
            try:
                await _continue(session, file.url, partial, on_progress)
            except (aiohttp.ClientError, TimeoutError) as error:
                reason = str(error) or "no reply"
            if partial.stat().st_size > had:
                tries = 0
            elif (tries := tries + 1) == _TRIES_WITHOUT_PROGRESS:
                raise SetupError(f"The download of {file.name} broke off: {reason}.")
            await asyncio.sleep(tries * _PAUSE_SECONDS)
    digest = await asyncio.to_thread(sha256, partial)
    if partial.stat().st_size != file.size or (len(file.etag) == 64 and digest != file.etag):
        partial.unlink()
        raise SetupError(f"{file.name} arrived damaged, and was thrown away.")
    partial.replace(blobs / f"sha256-{digest}")
    return digest


async def _continue(
    session: aiohttp.ClientSession, url: str, partial: Path, on_progress: Callable[[int], None]
) -> None:
    headers = {"Range": f"bytes={partial.stat().st_size}-", "Accept-Encoding": "identity"}
    async with session.get(url, headers=headers, timeout=_TIMEOUT, raise_for_status=True) as reply:
        # A server that ignores the range sends the file from its start.
        with partial.open("ab" if reply.status == 206 else "wb") as out:
            async for data in reply.content.iter_any():
                out.write(data)
                on_progress(out.tell())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
