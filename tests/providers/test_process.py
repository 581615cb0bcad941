"""The life of an Ollama that GreenRoute starts, played by a script that serves the fake."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from msgspec import json

from greenroute.errors import BackendError, Fault
from greenroute.providers import programs
from greenroute.providers.process import ProcessId, Server
from tests.providers.waiting import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a POSIX script")

SERVE = f"""
import os, sys, threading
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.fakes import FakeOllama
fake = FakeOllama()
fake.port = int(os.environ["OLLAMA_HOST"].rpartition(":")[2])
fake.start()
threading.Event().wait()
"""
JOIN = """
import asyncio, pathlib, sys
from greenroute.providers.process import SharedOllama
server = SharedOllama(pathlib.Path(sys.argv[1]))
print(asyncio.run(server.join(sys.argv[2], {})), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    path = tmp_path / "ollama"
    path.write_text(f"#!{sys.executable}{SERVE}")
    path.chmod(0o700)
    monkeypatch.setattr(programs, "users_program", lambda: path)
    return path


def recorded(settings):
    return json.decode((settings.home / "ollama" / "server.json").read_bytes(), type=Server)


async def test_it_is_shared_and_stopped_by_the_last_to_leave(
    program, start_engine, settings, monkeypatch
):
    monkeypatch.setenv("GEMINI_API_KEY", "not for Ollama")
    first, second = await start_engine(ollama_url=None), await start_engine(ollama_url=None)
    process = recorded(settings).process
    assert first.model and first.provider.api.url == second.provider.api.url
    assert "GEMINI_API_KEY" not in process.find().environ()
    await first.close()
    assert process.find()
    await second.close()
    assert process.find() is None


async def test_it_is_stopped_even_if_greenroute_is_killed(program, settings):
    folder = settings.home / "ollama"
    command = [sys.executable, "-c", JOIN, folder, program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as greenroute:
        assert greenroute.stdout.readline().startswith(b"http://127.0.0.1:")
        process = recorded(settings).process
        greenroute.kill()
    await until(lambda: process.find() is None)


def test_a_reused_process_number_is_not_taken_for_ours():
    assert ProcessId.of(os.getpid()).find()
    assert ProcessId(os.getpid(), started=1.0).find() is None


async def test_it_is_restarted_after_it_dies(program, start_engine, settings):
    engine = await start_engine(ollama_url=None)
    died = recorded(settings).process
    psutil.Process(died.pid).kill()
    engine.report(BackendError(Fault.DOWN, "Gone."))
    await until(lambda: engine.model)
    assert recorded(settings).process != died


async def test_one_that_cannot_start_is_reported_with_its_log(program, start_engine):
    program.write_text("#!/bin/sh\necho 'no such device'\nexit 1\n")
    engine = await start_engine(ollama_url=None)
    assert (engine.status.state, "server.log" in engine.status.detail) == ("down", True)
