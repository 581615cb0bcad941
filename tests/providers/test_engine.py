from types import SimpleNamespace

import psutil
import pytest
from msgspec import structs

from greenroute.errors import BackendError, Fault, SettingsError
from greenroute.providers import address
from greenroute.providers.engine import LocalEngine
from greenroute.routing.types import Device
from tests.providers.waiting import until


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("0.0.0.0:1234", "http://127.0.0.1:1234"),
        (":1234", "http://127.0.0.1:1234"),
        ("1234", "http://127.0.0.1:1234"),
        ("localhost", "http://localhost:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:1234", "http://127.0.0.1:1234"),
        (' "box:1234/v1/" ', "http://box:1234"),
        ("https://box/ollama/", "https://box/ollama"),
    ],
)
def test_loose_addresses_are_understood(given, url):
    assert str(address.parse_address(given)) == url


@pytest.mark.parametrize(
    "url", ["ftp://box", "box:port", "http://", "localhost:8458", "0.0.0.0:8458", "ollama.com"]
)
def test_a_bad_address_or_our_own_is_refused(settings, url):
    with pytest.raises(SettingsError, match="GREENROUTE_OLLAMA_URL"):
        LocalEngine(structs.replace(settings, ollama_url=url))


def test_another_machine_is_remote_and_its_password_is_not_shown(settings):
    engine = LocalEngine(structs.replace(settings, ollama_url="https://me:secret@box.invalid"))
    assert (engine.remote, engine.device) == (True, Device())
    assert "secret" not in str(engine.provider.api.unreachable())


async def test_model_facts_come_from_ollama(start_engine, ollama):
    ollama.add_model("tiny:1b", parameters=10**9, context_length=2048, loaded=False)
    ollama.add_model("seer:3b", capabilities=("completion", "tools", "vision"))
    engine = await start_engine(local_model="TINY:1b")
    tiny, seer = engine.model, await engine.find("seer:3b")
    assert (tiny.name, tiny.params_b, tiny.context_tokens) == ("tiny:1b", 1, 2048)
    assert (tiny.loaded, tiny.tools, tiny.vision) == (False, False, False)
    assert (seer.loaded, seer.tools, seer.vision, seer.context_tokens) == (True, True, True, 4096)


async def test_device_facts_come_from_psutil(start_engine, monkeypatch):
    battery = SimpleNamespace(percent=12, power_plugged=False)
    monkeypatch.setattr(psutil, "sensors_battery", lambda: battery, raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=5))
    assert (await start_engine(low_spec=True)).device == Device(True, 12, False, 5)


async def test_the_best_chat_model_that_fits_is_chosen(start_engine, ollama):
    big = {"parameters": 9 * 10**9, "size": 1000}
    ollama.add_model("good:3b", parameters=3 * 10**9, size=1000, loaded=False)
    ollama.add_model("huge:900b", parameters=9 * 10**11, size=10**13, loaded=False)
    ollama.add_model("some-coder:9b", **big)
    ollama.add_model("vectors:9b", capabilities=("embedding",), **big)
    ollama.add_model("innocent:9b", remote_host="https://elsewhere.invalid", **big)
    ollama.add_model("big:9b-cloud", **big)
    ollama.add_model("big:cloud", **big)
    engine = await start_engine()
    assert engine.model.name == "good:3b"
    names = {model.name for model in await engine.installed()}
    assert names == {"smollm2:1.7b", "good:3b", "huge:900b", "some-coder:9b"}


async def test_a_cloud_model_is_never_the_local_one(start_engine, ollama):
    ollama.add_model("big:cloud")
    engine = await start_engine(local_model="big:cloud", setup=True, gemini_api_key=None)
    assert (engine.status.state, engine.model, ollama.pulls) == ("missing", None, [])


async def test_another_greenroute_is_not_taken_for_ollama(start_engine, server):
    engine = await start_engine(ollama_url=server)
    assert (engine.status.state, "is a GreenRoute" in engine.status.detail) == ("down", True)


async def test_a_server_with_only_tags_and_chat_will_do(start_engine, ollama):
    ollama.unsupported = {"/api/show", "/api/ps", "/api/version"}
    engine = await start_engine()
    assert (engine.model.name, engine.model.params_b) == ("smollm2:1.7b", 1.7)


async def test_a_running_ollama_is_found_with_no_setting(start_engine, ollama, monkeypatch):
    monkeypatch.setattr(address, "USUAL_URL", ollama.url)
    assert (await start_engine(ollama_url=None)).status.state == "ready"


async def test_a_configured_ollama_that_is_down_is_watched_not_replaced(
    start_engine, ollama, settings
):
    ollama.stop()
    engine = await start_engine(setup=True, gemini_api_key=None)
    assert (engine.status.state, "ollama serve" in engine.status.detail) == ("down", True)
    ollama.start()
    await until(lambda: engine.model)
    assert not (settings.home / "ollama").exists()


async def test_a_reported_outage_counts_at_once_and_a_broken_answer_does_not(start_engine, ollama):
    engine = await start_engine()
    engine.report(BackendError(Fault.BROKEN, "Cut off."))
    assert engine.status.state == "ready"
    engine.report(BackendError(Fault.DOWN, "Gone."))
    assert (engine.status.state, engine.model) == ("down", None)
    await until(lambda: engine.model)


async def test_typing_loads_the_model_once(start_engine, ollama):
    ollama.add_model("smollm2:1.7b", size=1000, loaded=False)
    engine = await start_engine()
    engine.touch()
    await until(lambda: engine.model.loaded)
    engine.touch()
    await engine.installed()
    assert [load["options"] for load in ollama.loads] == [{"num_ctx": 4096}]


async def test_without_a_key_the_model_is_announced_and_pulled(start_engine, ollama):
    ollama.models.clear()
    engine = await start_engine(setup=True, gemini_api_key=None)
    assert (engine.model.name, ollama.pulls) == ("smollm2:1.7b", ["smollm2:1.7b"])
    assert "Downloading smollm2:1.7b (about 1.8 GB" in start_engine.messages[0]


async def test_with_a_key_nothing_is_pulled_before_consent(start_engine, ollama):
    ollama.models.clear()
    engine = await start_engine(setup=True)
    assert (engine.status.state, ollama.pulls) == ("needs_consent", [])
    assert "1.8 GB" in engine.status.detail
    engine.consent()
    await engine.ready()
    assert engine.status.state == "ready"


async def test_with_set_up_off_nothing_is_pulled_even_with_consent(start_engine, ollama):
    engine = await start_engine(local_model="other:1b")
    engine.consent()
    await engine.ready()
    assert (engine.status.state, ollama.pulls) == ("missing", [])
    assert "(it has smollm2:1.7b). Run `ollama pull other:1b`" in engine.status.detail


async def test_a_failed_pull_is_explained_and_can_be_tried_again(start_engine, ollama):
    engine = await start_engine(local_model="other:1b", setup=True, gemini_api_key=None)
    assert (engine.status.state, "does not exist" in engine.status.detail) == ("missing", True)
    ollama.registry["other:1b"] = ollama.models["smollm2:1.7b"]
    engine.consent()
    await engine.ready()
    assert (engine.model.name, ollama.pulls) == ("other:1b", ["other:1b"] * 2)


async def test_a_bare_machine_is_told_both_sizes_before_anything_is_fetched(start_engine, settings):
    engine = await start_engine(ollama_url=None, setup=True)
    assert engine.status.state == "needs_consent"
    assert "private Ollama (about 24 MB) and smollm2:1.7b (about 1.8 GB" in engine.offer
    assert not (settings.home / "ollama").exists()
