"""A long run with faults injected into both back ends."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import aiohttp
import msgspec

from greenroute.benchmark.speed import Figure, servers
from greenroute.benchmark.speed.load import CONNECTIONS, PROMPT, chat_body, session

FAULT_SHARE = 0.1
_HARD = "Prove that there are infinitely many primes."
_BODIES = [chat_body(p, stream=s) for p in (PROMPT, PROMPT, _HARD) for s in (False, True)]
_RESULTS = ("answered", "refused, both sides having failed", "empty", "other status")


def measure(folder: Path, requests: int = 100_000) -> Iterator[Figure]:
    with (
        servers.instant_backend(FAULT_SHARE) as backend,
        servers.greenroute(servers.environment(folder / "soak", backend.url)) as server,
    ):
        results: Counter[str] = Counter()
        memory = []
        for _ in range(5):
            results += asyncio.run(_send(server.url + "/v1/chat/completions", requests // 5))
            memory.append(server.megabytes)
    for name in _RESULTS:
        yield Figure(f"Soak: {name}", results[name], "requests")
    yield Figure("Soak: memory after the first fifth", memory[0], "MB")
    yield Figure("Soak: memory at the end", memory[-1], "MB")


async def _send(url: str, count: int) -> Counter[str]:
    results: Counter[str] = Counter()
    numbers = iter(range(count))

    async def keep_sending(client: aiohttp.ClientSession) -> None:
        for number in numbers:
            async with client.post(url, data=_BODIES[number % len(_BODIES)]) as response:
                results[_classify(response.status, await response.read())] += 1

    async with session() as client:
        await asyncio.gather(*(keep_sending(client) for _ in range(CONNECTIONS)))
    return results


def _classify(status: int, reply: bytes) -> str:
    answered, refused, empty, other = _RESULTS
    if status not in (200, 503):
        return other
    if b'"no_answer"' in reply:
        return refused
    bodies = [line.removeprefix(b"data: ") for line in reply.splitlines() if b"{" in line]
    choices = [choice for body in bodies for choice in msgspec.json.decode(body).get("choices", ())]
    said = any((choice.get("message") or choice["delta"]).get("content") for choice in choices)
    return answered if said else empty
