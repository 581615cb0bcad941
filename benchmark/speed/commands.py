"""Commands from a cold start."""

import subprocess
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
    process = psutil.Popen([*servers.GREENROUTE, *arguments], env=env, stdin=null, stdout=null)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        sleep(0.005)
    if process.returncode:
        raise SetupError(f"greenroute {' '.join(arguments)} failed.")
    return perf_counter() - began, peak / 1e6
