"""Starting the servers under test, each in a process of its own."""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil
from msgspec import Struct

from greenroute.benchmark.speed.instant import MODEL
from greenroute.benchmark.speed.load import KEY
from greenroute.errors import SetupError

GREENROUTE = (sys.executable, "-m", "greenroute")
_START_SECONDS = 180
_USERS_OWN = ("GREENROUTE_", "GEMINI_", "GOOGLE_", "OLLAMA_")


class Server(Struct, frozen=True):
    url: str
    process: psutil.Process
    ready_seconds: float

    @property
    def megabytes(self) -> float:
        family = [self.process, *self.process.children(recursive=True)]
        return sum(process.memory_info().rss for process in family) / 1e6


def environment(home: Path, backend: str, **settings: str) -> dict[str, str]:
    """Default settings but for the back end: none of the user's data, models or keys."""
    own = {"home": str(home), "ollama_url": backend, "gemini_base_url": backend}
    own |= {"gemini_api_key": "not-a-real-key", "setup": "false"} | settings
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_USERS_OWN)}
    return inherited | {f"GREENROUTE_{name.upper()}": value for name, value in own.items()}


def instant_backend(fault_share: float = 0) -> AbstractContextManager[Server]:
    port = _free_port()
    module = "greenroute.benchmark.speed.instant"
    command = [sys.executable, "-m", module, str(port), str(fault_share)]
    return _running(command, port, "/api/tags", os.environ)


def greenroute(env: Mapping[str, str], *flags: str) -> AbstractContextManager[Server]:
    port = _free_port()
    return _running([*GREENROUTE, "serve", "--port", str(port), *flags], port, "/health", env)


def litellm(folder: Path, backend: str) -> AbstractContextManager[Server]:
    """LiteLLM's proxy with its complexity router, sending every tier to the back end."""
    tiers = dict.fromkeys(("SIMPLE", "MEDIUM", "COMPLEX", "REASONING"), "small")
    small = {
        "model_name": "small",
        "litellm_params": {"model": f"ollama_chat/{MODEL}", "api_base": backend},
        # Without these and with context compaction on, every request fails offline.
        "model_info": {
            "max_input_tokens": 8192,
            "input_cost_per_token": 0,
            "output_cost_per_token": 0,
        },
    }
    router = {
        "model": "auto_router/complexity_router",
        "complexity_router_config": {"tiers": tiers, "context_compaction": False},
        "complexity_router_default_model": "small",
    }
    config = folder / "litellm.yaml"
    models = [small, {"model_name": "auto", "litellm_params": router}]
    config.write_text(json.dumps({"model_list": models, "litellm_settings": {"telemetry": False}}))
    port = _free_port()
    command = [sys.executable, "-c", "import litellm; litellm.run_server()", f"--config={config}"]
    command += ["--host=127.0.0.1", f"--port={port}"]
    env = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": KEY}
    return _running(command, port, "/health/liveliness", env)


@contextmanager
def _running(command: list[str], port: int, path: str, env: Mapping[str, str]) -> Iterator[Server]:
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        try:
            while not _answers(port, path):
                if process.poll() is not None or time.perf_counter() - began > _START_SECONDS:
                    raise SetupError(f"{' '.join(command)} did not start:\n{last_output(output)}")
                time.sleep(0.01)
            seconds = time.perf_counter() - began
            yield Server(f"http://127.0.0.1:{port}", psutil.Process(process.pid), seconds)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()
            process.wait()


def last_output(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read()[-2000:].decode(errors="replace")


def _answers(port: int, path: str) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_START_SECONDS)
    with suppress(OSError), closing(connection):
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
