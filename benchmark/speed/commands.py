"""Commands from a cold start."""

import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import psutil

from greenroute.benchmark.speed import Figure, servers
from greenroute.benchmark.speed.load import PROMPT
from greenroute.errors import SetupError


def measure(folder: Path) -> Iterator[Figure]:
    with servers.instant_backend() as backend:
        env = servers.environment(folder / "commands", backend.url)
        for arguments in (("--help",), ("ask", PROMPT), ("route", PROMPT)):
            seconds = median(run(env, *arguments)[0] for _ in range(5))
            yield Figure(f"greenroute {arguments[0]}", seconds, "s")


def run(env: Mapping[str, str], *arguments: str) -> tuple[float, float]:
    """A command's seconds and its peak memory in megabytes."""
    began, peak = perf_counter(), 0
    null = subprocess.DEVNULL
    with tempfile.TemporaryFile() as errors:
        command = [*servers.GREENROUTE, *arguments]
        process = psutil.Popen(command, env=env, stdin=null, stdout=null, stderr=errors)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            sleep(0.005)
        if process.returncode:
            raise SetupError(f"greenroute {arguments[0]} failed:\n{servers.last_output(errors)}")
    return perf_counter() - began, peak / 1e6
