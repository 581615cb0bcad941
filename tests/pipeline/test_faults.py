import asyncio
from contextlib import aclosing

import pytest

from greenroute.chat import ChatRequest
from greenroute.errors import NoAnswer
from greenroute.pipeline.events import Discarded
from greenroute.providers.protocol import Text
from tests.fakes import FakeOllama
from tests.fakes.scripted import FAULTS
from tests.pipeline import API, EASY, HARD, PAGE, ask, endings, opened, watch

FAILURES = [
    *({"fault": fault, "after": after} for fault in FAULTS for after in (0, 3)),
    {"status": 500},
    {"text": " "},
]


@pytest.mark.parametrize("failure", FAILURES, ids=str)
async def test_the_cloud_answers_when_the_local_model_fails(settings, ollama, gemini, failure):
    ollama.always(**failure)
    async with opened(settings, stall_seconds=0.3) as service:
        texts, outcome = await watch(service, API)
    assert texts == [gemini.TEXT]
    assert endings(outcome) == ["local failed", "cloud delivered"]
    assert "local model failed" in outcome.notice


@pytest.mark.parametrize("failure", FAILURES, ids=str)
async def test_the_local_model_answers_when_the_cloud_fails(settings, ollama, gemini, failure):
    gemini.always(**failure)
    async with opened(settings, stall_seconds=0.3) as service:
        texts, outcome = await watch(service, PAGE, HARD)
    assert texts[-1] == ollama.TEXT
    assert endings(outcome) == ["cloud failed", "local delivered"]
    assert "local model answered instead" in outcome.notice


async def test_when_both_fail_the_error_names_both_causes_and_is_logged(settings, ollama):
    ollama.always(status=500, message="out of memory")
    async with opened(settings, gemini_api_key=None) as service:
        with pytest.raises(NoAnswer, match=r"out of memory.*GEMINI_API_KEY"):
            await ask(service)
        stats = service.store.stats()
    assert (stats.requests, stats.baseline.energy_wh) == (1, 0)


async def test_a_break_that_the_cloud_may_not_mend_does_not_say_that_it_did(service, ollama):
    ollama.reply(fault="cut", after=2)
    reasons = []
    with pytest.raises(NoAnswer):
        async for event in service.run(ChatRequest.of(EASY, "local"), API):
            if isinstance(event, Discarded):
                reasons.append(event.reason)
    assert len(reasons) == 1
    assert "cloud" not in reasons[0]


async def test_the_cloud_is_tried_when_asked_for_though_it_has_just_failed(service, gemini):
    gemini.reply(status=500, times=3)
    for _ in range(3):
        await ask(service, HARD)
    assert endings(await ask(service, HARD)) == ["local delivered"]
    assert endings(await ask(service, HARD, "cloud")) == ["cloud delivered"]


async def test_a_proxys_error_page_is_not_quoted(service, gemini):
    gemini.reply(status=502, message="<html><body>Bad gateway</body></html>")
    assert "502: a web page came back" in (await ask(service, HARD)).notice


async def test_a_429_pauses_the_cloud_for_its_delay(service, gemini):
    gemini.reply(status=429, retry_after=600)
    outcomes = [await ask(service, HARD) for _ in range(3)]
    assert [outcome.served_by for outcome in outcomes] == ["local"] * 3
    assert outcomes[-1].decision.override.id == "cloud_unavailable"
    assert len(gemini.requests) == 1
    assert not service.health()["cloud"]["usable"]


async def test_a_stalled_model_is_not_waited_for_again(settings, ollama):
    ollama.always(fault="stall")
    async with opened(settings, stall_seconds=0.3) as service:
        await ask(service)
        second = await ask(service)
    assert endings(second) == ["cloud delivered"]
    assert len(ollama.requests) == 1


async def test_an_engine_that_went_away_is_noticed_when_it_returns(service, ollama):
    await asyncio.to_thread(ollama.stop)
    assert (await ask(service)).served_by == "cloud"
    assert (await ask(service)).decision.override.id == "local_unavailable"
    await asyncio.to_thread(ollama.start)
    await asyncio.to_thread(ollama.wait_for, lambda: service.health()["local"]["usable"])
    assert (await ask(service)).served_by == "local"


async def test_a_reader_that_leaves_stops_the_model_and_is_still_charged(service, ollama, gemini):
    ollama.reply(fault="stall", after=3)
    async with aclosing(service.run(ChatRequest.of(EASY), PAGE)) as events:
        async for event in events:
            if isinstance(event, Text):
                break
    await asyncio.to_thread(ollama.wait_for, lambda: ollama.disconnects)
    service.store.flush()
    (logged,) = service.store.requests.read()
    assert endings(logged.outcome) == ["local cancelled"]
    assert logged.outcome.spent.energy_wh > 0
    assert gemini.requests == []


async def test_a_burst_overflows_to_the_cloud_instead_of_queueing(settings):
    with FakeOllama(serial=True) as slow:
        slow.always(delay=1)
        async with opened(settings, ollama_url=slow.url, max_wait_seconds=1.5) as service:
            first, *rest = await asyncio.gather(*(ask(service) for _ in range(8)))
    assert first.served_by == "local"
    overflow = [outcome for outcome in rest if outcome.served_by == "cloud"]
    assert len(overflow) >= 5
    for outcome in overflow:
        assert outcome.decision.override.id == "queue"
        assert endings(outcome) == ["cloud delivered"]


async def test_a_blocked_prompt_that_nothing_else_can_answer_says_so(service, gemini):
    gemini.reply(blocked=True)
    outcome = await ask(service, "Draw a picture of a heron")
    assert outcome.answer.finish == "content_filter"
    assert "content filter" in outcome.answer.text


async def test_requests_wait_for_a_log_that_is_behind_rather_than_go_unlogged(service, monkeypatch):
    monkeypatch.setattr("greenroute.store.writer.MAX_WAITING_CHARACTERS", 4000)
    for _ in range(30):
        await ask(service)
    assert (service.store.stats().requests, service.store.lost) == (30, 0)
