"""Running Ollama and other programs, and making sure that they stop."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import AsyncFileLock
from msgspec import DecodeError, Struct, json

from greenroute.errors import SetupError

_START_SECONDS = 60
_STOP_SECONDS = 5
# Out of reach of Ctrl-C, so that answers under way can finish first.
_DETACHED: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0),
}


class ProcessId(Struct, frozen=True):
    """With its start time, so that a number given to another process is never taken for it."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> "ProcessId":
        return cls(pid, psutil.Process(pid).create_time())

    def find(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            # The reported start time shifts a little when the clock is adjusted.
            if abs(process.create_time() - self.started) < 2 and process.status() != "zombie":
                return process
        return None


class Server(Struct):
    process: ProcessId
    port: int
    # The GreenRoute processes that rely on it.
    users: list[ProcessId]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


class SharedOllama:
    """An Ollama that GreenRoute starts, on a free loopback port.

    Processes that name the same folder share it, and the last to leave stops it. Each has a
    keeper process, which leaves in its place if it is killed.
    """

    def __init__(self, folder: Path) -> None:
        self.log = folder / "server.log"
        self._record = folder / "server.json"
        self._me = ProcessId.of(os.getpid())
        self._joined: Server | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._keeper: subprocess.Popen[bytes] | None = None

    @property
    def joined(self) -> bool:
        return self._joined is not None

    @property
    def running(self) -> bool:
        return self._joined is not None and self._joined.process.find() is not None

    async def join(self, program: Path, environment: dict[str, str]) -> str:
        """Start it unless it is running, wait until it listens, and give its URL."""
        self._record.parent.mkdir(parents=True, exist_ok=True)
        async with self._lock():
            server = self._read()
            if server is None or server.process.find() is None:
                if server:
                    await self._stop(server)
                server = self._start(program, environment)
            if self._joined is None or self._joined.process != server.process:
                server.users.append(self._me)
                self._record.write_bytes(json.encode(server))
            self._joined = server
            self._keeper = self._keeper or subprocess.Popen(
                _module("greenroute.providers.keeper", self._record.parent),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                **_DETACHED,
            )
        await self._wait_until_listening(server)
        return server.url

    async def leave(self) -> None:
        if self._joined is None:
            return
        async with self._lock():
            server = self._read()
            if server is None or server.process != self._joined.process:
                await self._stop(self._joined)
            elif self._me in server.users:
                server.users.remove(self._me)
                self._record.write_bytes(json.encode(server))
        await self.stop_if_unused()
        if self._keeper:
            with self._keeper:
                self._keeper.kill()
        self._joined = self._keeper = None

    async def stop_if_unused(self) -> None:
        async with self._lock():
            server = self._read()
            if server and not any(user.find() for user in server.users):
                await self._stop(server)
                self._record.unlink()

    def _lock(self) -> AsyncFileLock:
        return AsyncFileLock(self._record.with_suffix(".lock"))

    def _read(self) -> Server | None:
        try:
            return json.decode(self._record.read_bytes(), type=Server)
        except (FileNotFoundError, DecodeError):
            return None

    def _start(self, program: Path, environment: dict[str, str]) -> Server:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        own = {
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_NO_CLOUD": "1",
            # Pruning at start would throw away the parts of an interrupted download.
            "OLLAMA_NOPRUNE": "1",
        }
        with self.log.open("wb") as log:
            self._child = subprocess.Popen(
                [program, "serve"],
                env=_without_our_settings() | environment | own,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **_DETACHED,
            )
        return Server(ProcessId.of(self._child.pid), port, [])

    async def _wait_until_listening(self, server: Server) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                while server.process.find():
                    with suppress(ConnectionError):
                        _, connection = await asyncio.open_connection("127.0.0.1", server.port)
                        connection.close()
                        return
                    await asyncio.sleep(0.05)
        raise SetupError(f"Ollama did not start. Its log is {self.log}.")

    async def _stop(self, server: Server) -> None:
        await asyncio.to_thread(_stop_with_runners, server.process)
        if self._child:
            self._child.poll()


def _without_our_settings() -> dict[str, str]:
    """The environment, less the keys and passwords that no other program needs."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("GREENROUTE_", "GEMINI_"))}


def _stop_with_runners(server: ProcessId) -> None:
    process = server.find()
    family = _orphans(server) if process is None else [process, *process.children(recursive=True)]
    for member in family:
        with suppress(psutil.Error):
            member.terminate()
    for member in psutil.wait_procs(family, _STOP_SECONDS)[1]:
        with suppress(psutil.Error):
            member.kill()


def _orphans(server: ProcessId) -> list[psutil.Process]:
    """A killed Ollama leaves its model runners behind, in the session that it led."""
    orphans = []
    reused = psutil.pid_exists(server.pid) and not _is_zombie(server.pid)
    if sys.platform != "win32" and not reused and server.started > psutil.boot_time():
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == server.pid and "ollama" in process.name():
                    orphans.append(process)
    return orphans


def _is_zombie(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).status() == "zombie"
    return True


def _module(name: str, *arguments: str | Path) -> list[str | Path]:
    # -P keeps whatever is in the current folder from being imported.
    return [sys.executable, "-P", "-m", name, *arguments]


async def run_module(name: str, *arguments: str | Path, failure: str) -> None:
    """Run a Python module in a process of its own, which takes its memory with it when it ends."""
    # asyncio's own subprocesses don't work on every event loop that uvicorn picks on Windows.
    process = subprocess.Popen(
        _module(name, *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    try:
        _, complaint = await asyncio.to_thread(process.communicate)
    finally:
        process.kill()
    if process.returncode:
        last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        raise SetupError(f"{failure}: {last_line[-300:].rstrip('.')}.")
