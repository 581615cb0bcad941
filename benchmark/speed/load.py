"""The client that times requests. A reply that is not the expected answer stops the run."""

import asyncio
import secrets
from statistics import median
from time import perf_counter

import aiohttp
import msgspec

from greenroute.errors import NoAnswer

PROMPT = "What is the capital of Australia?"
CONNECTIONS = 32
# LiteLLM's proxy won't start without a key, so both routers are given one to check.
KEY = f"sk-{secrets.token_hex(32)}"
_HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}


def chat_body(prompt: str = PROMPT, model: str = "auto", **fields: object) -> bytes:
    messages = [{"role": "user", "content": prompt}]
    return msgspec.json.encode({"model": model, "messages": messages} | fields)


def session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(headers=_HEADERS, timeout=aiohttp.ClientTimeout(total=300))


async def _call(client: aiohttp.ClientSession, url: str, body: bytes) -> float:
    began = perf_counter()
    async with client.post(url, data=body) as response:
        reply = await response.read()
    seconds = perf_counter() - began
    if response.status != 200 or b"today" not in reply:  # the answer's last word
        raise NoAnswer(f"{url} answered HTTP {response.status}: {reply[:300]!r}")
    return seconds


async def median_ms(url: str, body: bytes, count: int) -> float:
    async with session() as client:
        seconds = [await _call(client, url, body) for _ in range(count + count // 5)]
    return median(seconds[-count:]) * 1e3  # the first few only warm up


async def requests_per_second(url: str, body: bytes, seconds: float) -> float:
    async def keep_calling(client: aiohttp.ClientSession) -> int:
        count = 0
        while perf_counter() - began < seconds:
            await _call(client, url, body)
            count += 1
        return count

    async with session() as client:
        began = perf_counter()
        counts = await asyncio.gather(*(keep_calling(client) for _ in range(CONNECTIONS)))
        return sum(counts) / (perf_counter() - began)
