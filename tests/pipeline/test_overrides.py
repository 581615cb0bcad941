import pytest

from greenroute.chat import ChatRequest, Image, Message, Sampling, Tool
from greenroute.errors import KeptPrivate, NoAnswer, UnknownModel
from greenroute.pipeline.events import Caller
from tests.pipeline import API, EASY, HARD, PAGE, REFUSAL, ask, opened

SECRET = "Kettle-99x"
PRIVATE = f"My password is {SECRET}."
WEATHER = Tool("weather", "Today's weather", {"type": "object", "properties": {}})


@pytest.mark.parametrize(
    ("prompt", "model", "side"),
    [(HARD, "local", "local"), (HARD, "smollm2:1.7b", "local"), (EASY, "cloud", "cloud")],
)
async def test_the_callers_choice_wins(service, prompt, model, side):
    outcome = await ask(service, prompt, model)
    assert (outcome.served_by, outcome.decision.override.id) == (side, "choice")


async def test_an_unknown_model_lists_the_choices(service):
    with pytest.raises(UnknownModel, match=r"auto, local, cloud, smollm2:1\.7b"):
        await ask(service, model="gpt-4o")


async def test_a_secret_keeps_a_hard_request_and_its_doubtful_answer_local(service, ollama, gemini):
    ollama.reply(REFUSAL)
    outcome = await ask(service, f"{HARD} {PRIVATE}")
    assert (outcome.served_by, outcome.decision.override.id) == ("local", "privacy")
    assert "password" in outcome.decision.reason
    assert gemini.requests == []


async def test_a_secret_does_not_leave_when_the_local_model_fails(service, ollama, gemini):
    ollama.reply(fault="cut", after=2)
    with pytest.raises(KeptPrivate, match='choose the model "cloud"'):
        await ask(service, PRIVATE)
    with pytest.raises(KeptPrivate):
        await service.cloud.ask(ChatRequest.of(PRIVATE), service.settings.judge_model)
    assert gemini.requests == []


@pytest.mark.parametrize("model", ["auto", "cloud"])
async def test_a_secret_and_its_echo_never_reach_the_disk(settings, ollama, gemini, model):
    ollama.reply(f"{SECRET} is a fair choice.")
    gemini.reply(f"{SECRET} is a fair choice.")
    async with opened(settings) as service:
        assert SECRET in (await ask(service, PRIVATE, model)).answer.text
    stored = b"".join(path.read_bytes() for path in settings.home.rglob("*") if path.is_file())
    assert b"is a fair choice" in stored
    assert SECRET.encode() not in stored


async def test_local_only_history_stays_home(service, gemini):
    outcome = await service.complete(ChatRequest.of(HARD), Caller("web", private_history=True))
    assert outcome.decision.override.id == "private_history"
    assert gemini.requests == []


async def test_local_only_fails_clearly_instead_of_falling_back(service, ollama, gemini):
    ollama.reply(status=500)
    with pytest.raises(NoAnswer, match="Only the local model was asked for"):
        await ask(service, model="local")
    assert gemini.requests == []


async def test_the_budget_is_kept_across_restarts(settings, gemini):
    async with opened(settings, daily_cloud_budget=2) as service:
        assert [(await ask(service, HARD)).served_by for _ in range(3)] == ["cloud"] * 2 + ["local"]
    async with opened(settings, daily_cloud_budget=2) as service:
        assert (await service.plan(ChatRequest.of(HARD), PAGE)).decision.override.id == "budget"
    assert len(gemini.requests) == 2


async def test_an_image_request_returns_an_image(service):
    outcome = await ask(service, "Draw a picture of a heron")
    assert outcome.answer.images[0].data.startswith(b"\x89PNG")


async def test_a_text_model_is_never_shown_an_image(settings, ollama):
    request = ChatRequest((Message("user", "What is this?", (Image("image/png", b"png"),)),))
    async with opened(settings, gemini_api_key=None) as service:
        with pytest.raises(NoAnswer, match="can't see images"):
            await service.complete(request, PAGE)
    assert ollama.requests == []


async def test_a_tool_loop_stays_in_the_cloud_where_it_began(settings, ollama, gemini):
    ollama.add_model("smollm2:1.7b", capabilities=("completion", "tools"))
    gemini.reply(tool_calls=[("weather", {})])
    question = Message("user", EASY)
    async with opened(settings) as service:
        first = await service.complete(
            ChatRequest((question,), tools=(WEATHER,), tool_required=True), PAGE
        )
        (call,) = first.answer.tool_calls
        result = Message("tool", "sunny", tool_call_id=call.id, tool_name=call.name)
        history = (question, Message("assistant", tool_calls=(call,)), result)
        second = await service.complete(ChatRequest(history, tools=(WEATHER,)), PAGE)
    assert (first.decision.override.id, second.decision.override.id) == ("parameter", "tool_loop")
    assert ollama.requests == []


async def test_an_apps_housekeeping_call_stays_local_and_out_of_the_totals(service, ollama, gemini):
    ollama.reply(REFUSAL)
    prompt = (
        "### Task:\nGenerate a concise title for the chat.\n### Chat History:\n"
        f"<chat_history>\nUSER: {HARD}\n</chat_history>"
    )
    assert (await ask(service, prompt)).decision.override.id == "background"
    assert gemini.requests == []
    assert service.store.stats().background.requests == 1


async def test_a_parameter_that_the_cloud_ignores_is_named(service):
    request = ChatRequest((Message("user", HARD),), sampling=Sampling(temperature=0.2))
    assert "temperature" in (await service.complete(request, API)).notice


async def test_cloud_output_that_breaks_its_schema_is_named(service, gemini):
    schema = {"type": "object", "properties": {"city": {"type": "string", "minLength": 9}}}
    question = (Message("user", HARD),)
    gemini.reply('{"city": "Rome"}')
    gemini.reply(tool_calls=[("go", {"city": "Rome"})])
    for request in (
        ChatRequest(question, json_schema=schema),
        ChatRequest(question, tools=(Tool("go", "Travel", schema),)),
    ):
        assert "minLength" in (await service.complete(request, API)).notice
