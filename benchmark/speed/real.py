"""What a user waits for on a real Ollama, directly and through GreenRoute."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

import msgspec

from greenroute.benchmark.speed import Figure, servers
from greenroute.benchmark.speed.load import chat_body, session
from greenroute.errors import NoAnswer
from greenroute.providers.address import parse_address
from greenroute.settings import load_settings

_PROMPTS = (
    "What is the capital of Australia?",
    "What does Python's len() do?",
    "Why do leaves turn brown in autumn?",
    "Write a short email to my landlord about a dripping tap.",
    "How long should I boil an egg?",
)
# What GreenRoute sends by default, so that both ways get the same answer and no reload.
_OPTIONS = {"temperature": 0, "repeat_penalty": 1.0, "num_ctx": 4096, "num_predict": 1024}


def measure(folder: Path) -> Iterator[Figure]:
    settings = load_settings()
    ollama = str(parse_address(settings.ollama_url or "127.0.0.1")).rstrip("/")
    model = settings.local_model or "smollm2:1.7b"
    with servers.instant_backend() as cloud:
        env = servers.environment(folder / "real", cloud.url, ollama_url=ollama, local_model=model)
        with servers.greenroute(env) as server:
            ways = {
                "direct": (ollama, model),
                "through GreenRoute, local": (server.url, "local"),
                "through GreenRoute, auto (held for the check)": (server.url, "auto"),
            }
            times: dict[str, list[tuple[float, float]]] = {way: [] for way in ways}
            for prompt in _PROMPTS:
                # Unmeasured, so that every way finds the prompt in Ollama's cache.
                asyncio.run(_wait_for(ollama, model, prompt))
                for way, target in ways.items():
                    times[way].append(asyncio.run(_wait_for(*target, prompt)))
    for way, pairs in times.items():
        yield Figure(f"First token, {way}", median(first for first, _ in pairs), "s")
        if ways[way][1] != "auto":  # there the instant cloud ends some answers early
            yield Figure(f"Full answer, {way}", median(full for _, full in pairs), "s")


async def _wait_for(url: str, model: str, prompt: str) -> tuple[float, float]:
    body = chat_body(prompt, model, options=None if model in ("auto", "local") else _OPTIONS)
    began, first = perf_counter(), None
    async with session() as client, client.post(f"{url}/api/chat", data=body) as response:
        async for line in response.content:
            event = msgspec.json.decode(line)
            if "error" in event:
                raise NoAnswer(f"{url} could not answer: {event['error']}")
            if first is None and event["message"]["content"]:
                first = perf_counter() - began
    return first or 0.0, perf_counter() - began
