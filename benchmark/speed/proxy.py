"""Whole requests over HTTP, with logging and the answer check on."""

import asyncio
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import msgspec

from greenroute.benchmark.speed import Figure, servers
from greenroute.benchmark.speed.load import (
    CONNECTIONS,
    KEY,
    PROMPT,
    chat_body,
    median_ms,
    requests_per_second,
)

_CHAT = "/v1/chat/completions"
_OTHER_PATHS = {
    "Ollama protocol": ("/api/chat", chat_body(stream=False)),
    "Ollama protocol, streaming": ("/api/chat", chat_body()),
    "Responses": ("/v1/responses", msgspec.json.encode({"model": "auto", "input": PROMPT})),
    "Responses, streaming": (
        "/v1/responses",
        msgspec.json.encode({"model": "auto", "input": PROMPT, "stream": True}),
    ),
    "Gemini path": (_CHAT, chat_body(model="cloud")),
    "Gemini path, 200 kB prompt": (_CHAT, chat_body("The tide came in at noon. " * 7700)),
}


def measure(folder: Path) -> Iterator[Figure]:
    with servers.instant_backend() as backend:
        theirs = {}
        if find_spec("litellm"):
            with servers.litellm(folder, backend.url) as peer:
                theirs = _common_figures(peer, count=300)
        env = servers.environment(folder / "home", backend.url, api_key=KEY)
        with servers.greenroute(env) as server:
            for (name, unit), value in _common_figures(server, count=2000).items():
                peer_value = theirs.get((name, unit))
                yield Figure(name, value, unit, "LiteLLM proxy" if theirs else None, peer_value)
            for name, (path, body) in _OTHER_PATHS.items():
                milliseconds = asyncio.run(median_ms(server.url + path, body, 300))
                yield Figure(f"Latency, {name}", milliseconds, "ms")
            yield Figure("Memory with Gemini's SDK loaded", server.megabytes, "MB")
        direct = asyncio.run(median_ms(backend.url + "/api/chat", chat_body(), 1000))
        yield Figure("Latency of the fake back end alone", direct, "ms")


def _common_figures(server: servers.Server, count: int) -> dict[tuple[str, str], float]:
    url = server.url + _CHAT
    return {
        ("Time until ready", "s"): server.ready_seconds,
        ("Latency", "ms"): asyncio.run(median_ms(url, chat_body(), count)),
        ("Latency, streaming", "ms"): asyncio.run(median_ms(url, chat_body(stream=True), count)),
        (f"Throughput, {CONNECTIONS} connections", "requests/s"): asyncio.run(
            requests_per_second(url, chat_body(), 8)
        ),
        ("Memory", "MB"): server.megabytes,
    }
