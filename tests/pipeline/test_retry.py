import asyncio

import pytest

from greenroute.footprint.accounting import CLOUD_CALL
from tests.pipeline import API, HARD, LOOP, PAGE, REFUSAL, ask, endings, opened, watch


async def test_an_easy_prompt_is_answered_locally_and_charged_by_ollamas_durations(
    service, ollama, gemini
):
    outcome = await ask(service)
    assert (outcome.served_by, outcome.answer.text, outcome.notice) == ("local", ollama.TEXT, None)
    assert outcome.answer_check.passed
    assert outcome.spent.energy_wh == pytest.approx(25 * 0.17 / 3600)
    assert gemini.requests == []


async def test_a_hard_prompt_goes_straight_to_the_cloud(service, ollama, gemini):
    outcome = await ask(service, HARD)
    assert (outcome.served_by, outcome.answer.text) == ("cloud", gemini.TEXT)
    assert outcome.saved.energy_wh == 0
    assert ollama.requests == []


async def test_a_doubtful_answer_is_replaced_and_both_attempts_are_charged(service, ollama, gemini):
    ollama.reply(REFUSAL)
    texts, outcome = await watch(service, PAGE)
    assert texts == [REFUSAL, gemini.TEXT]
    assert endings(outcome) == ["local doubted", "cloud delivered"]
    assert outcome.draft == REFUSAL
    assert "replace the local answer" in outcome.notice
    assert outcome.spent.energy_wh > CLOUD_CALL.energy_wh
    assert outcome.saved.energy_wh < 0
    assert service.store.stats().retried == 1


async def test_an_api_client_never_sees_a_discarded_draft(service, ollama, gemini):
    ollama.reply(REFUSAL, drip=0.002)
    texts, _ = await watch(service, API)
    assert texts == [gemini.TEXT]


async def test_at_the_cap_a_sound_draft_is_committed_to_whatever_follows(settings, ollama, gemini):
    ollama.reply(ollama.TEXT + " " + LOOP, drip=0.002)
    async with opened(settings, hold_seconds=0) as service:
        texts, outcome = await watch(service, API)
    assert texts == [outcome.answer.text]
    assert (outcome.served_by, outcome.answer.finish) == ("local", "length")
    assert "did not pass" in outcome.notice
    assert gemini.requests == []


async def test_at_the_cap_a_bad_draft_is_dropped_without_waiting_for_its_end(
    settings, ollama, gemini
):
    ollama.reply(REFUSAL, fault="stall", after=99)
    async with opened(settings, hold_seconds=0.05) as service:
        texts, outcome = await watch(service, API)
    assert texts == [gemini.TEXT]
    assert endings(outcome) == ["local doubted", "cloud delivered"]


async def test_at_the_cap_a_model_that_has_fallen_silent_is_not_committed_to(
    settings, ollama, gemini, monkeypatch
):
    monkeypatch.setattr("greenroute.pipeline.local_attempt._SILENT_SECONDS", 0.01)
    ollama.reply(fault="stall", after=3)
    async with opened(settings, hold_seconds=0.1) as service:
        texts, outcome = await watch(service, API)
    assert texts == [gemini.TEXT]
    assert endings(outcome) == ["local failed", "cloud delivered"]


async def test_a_looping_answer_is_stopped_early(service, ollama):
    ollama.reply(LOOP, drip=0.002)
    outcome = await ask(service)
    assert outcome.served_by == "cloud"
    assert len(outcome.draft) < len(LOOP) / 2
    await asyncio.to_thread(ollama.wait_for, lambda: ollama.disconnects)


async def test_with_local_asked_for_a_doubtful_answer_comes_with_its_verdict(
    service, ollama, gemini
):
    ollama.reply(REFUSAL)
    outcome = await ask(service, model="local")
    assert outcome.answer.text == REFUSAL
    assert not outcome.answer_check.passed
    assert gemini.requests == []


@pytest.mark.parametrize("caller", [PAGE, API], ids=["page", "api"])
@pytest.mark.parametrize("failure", [{"status": 500}, {"blocked": True}, {"text": ""}], ids=str)
async def test_the_local_answer_stands_if_the_retry_fails(service, ollama, gemini, failure, caller):
    ollama.reply(REFUSAL)
    gemini.reply(**failure)
    texts, outcome = await watch(service, caller)
    assert texts[-1] == outcome.answer.text == REFUSAL
    assert endings(outcome) == ["local delivered", "cloud failed"]
    assert not outcome.retried
