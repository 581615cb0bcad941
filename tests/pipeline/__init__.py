"""What the pipeline's tests share."""

from contextlib import aclosing

from msgspec import structs

from greenroute.chat import ChatRequest
from greenroute.pipeline.events import Caller, Discarded, Done
from greenroute.providers.protocol import Text
from greenroute.service import open_service

EASY = "What is the capital of Australia?"
HARD = "Prove that there are infinitely many primes."
REFUSAL = "I'm sorry, but I can't help with that."
LOOP = "The capital is the capital of the country. " * 60
PAGE = Caller("web")
API = Caller("openai", can_retract=False)


def opened(settings, **changes):
    return open_service(structs.replace(settings, **changes), wait=True)


async def ask(service, prompt=EASY, model="auto"):
    return await service.complete(ChatRequest.of(prompt, model), PAGE)


async def watch(service, caller, prompt=EASY):
    """The text that the caller was sent, split wherever it was discarded, and the outcome."""
    texts = [""]
    async with aclosing(service.run(ChatRequest.of(prompt), caller)) as events:
        async for event in events:
            if isinstance(event, Text):
                texts[-1] += event.text
            elif isinstance(event, Discarded):
                texts.append("")
    assert isinstance(event, Done)
    return texts, event.outcome


def endings(outcome):
    return [f"{attempt.side} {attempt.ending}" for attempt in outcome.attempts]
