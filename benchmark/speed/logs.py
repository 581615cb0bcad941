"""What depends on the size of the log, and what should not."""

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path

from greenroute.benchmark.speed import Figure, servers
from greenroute.benchmark.speed.commands import run
from greenroute.benchmark.speed.fill import fill_log, logging_microseconds
from greenroute.benchmark.speed.load import chat_body, median_ms
from greenroute.settings import Settings

_COMMANDS = {
    "stats": (),
    "retrain": (),
    "train": (),
    "export": ("--output", os.devnull),
}


def measure(folder: Path) -> Iterator[Figure]:
    with servers.instant_backend() as backend:
        for size in (0, 100_000, 1_000_000):
            home = folder / f"log-{size}"
            fill_log(Settings(home=home), size)
            env = servers.environment(home, backend.url)
            for name, options in _COMMANDS.items() if size else ():
                seconds, megabytes = run(env, name, *options)
                yield Figure(f"{size:,} logged: {name}", seconds, "s")
                yield Figure(f"{size:,} logged: {name}, peak memory", megabytes, "MB")
            with servers.greenroute(env) as server:
                url = server.url + "/v1/chat/completions"
                yield Figure(f"{size:,} logged: time until ready", server.ready_seconds, "s")
                milliseconds = asyncio.run(median_ms(url, chat_body(), 2000))
                yield Figure(f"{size:,} logged: latency", milliseconds, "ms")
            microseconds = logging_microseconds(Settings(home=home))
            yield Figure(f"{size:,} logged: writing one more", microseconds, "µs")
