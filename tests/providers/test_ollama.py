import asyncio
import json
from contextlib import aclosing, asynccontextmanager
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from greenroute.chat import ChatRequest, Image, Message, Sampling, Tool, ToolCall
from greenroute.errors import BackendError, Fault
from greenroute.providers.answers import AnswerBuilder, collect
from greenroute.providers.ollama import OllamaProvider
from greenroute.providers.ollama_wire import ReplyReader
from tests.fakes import FakeOllama

MODEL = "smollm2:1.7b"
HELLO = ChatRequest.of("Hello")


async def ask(settings, request=HELLO, model=MODEL, **changes):
    settings = structs.replace(settings, **changes)
    async with connected(settings) as provider:
        return await collect(provider.stream(request, model))


@asynccontextmanager
async def connected(settings):
    provider = OllamaProvider(settings.ollama_url, settings)
    try:
        yield provider
    finally:
        await provider.close()


async def failure(settings, *args, **changes):
    with pytest.raises(BackendError) as caught:
        await ask(settings, *args, **changes)
    return caught.value


async def test_answer_comes_with_its_logprobs_and_its_cost_without_the_queue(settings, ollama):
    ollama.reply("One two.", logprobs=[-0.1, -0.2, -0.3])
    answer, end = await ask(settings)
    assert (answer.text, answer.finish) == ("One two.", "stop")
    assert (answer.tokens, answer.logprobs) == (("One", " two", "."), (-0.1, -0.2, -0.3))
    assert (end.output_tokens, end.busy_seconds) == (3, pytest.approx(0.13))


async def test_sampling_is_greedy_and_the_window_never_changes(settings, ollama):
    await ask(settings)
    sampling = Sampling(max_tokens=2, stop=("!",), temperature=0.7, seed=3)
    answer, _ = await ask(settings, ChatRequest((Message("user", "x " * 900),), sampling=sampling))
    plain, chosen = (body["options"] for body in ollama.requests)
    assert plain == {"num_ctx": 4096, "num_predict": 1024, "temperature": 0, "repeat_penalty": 1}
    assert chosen == plain | {"num_predict": 2, "stop": ["!"], "temperature": 0.7, "seed": 3}
    assert answer.finish == "length"


async def test_input_past_the_window_is_refused_and_not_cut(settings):
    error = await failure(settings, ChatRequest.of("word " * 9000))
    assert error.fault is Fault.REJECTED
    assert "GREENROUTE_CONTEXT_TOKENS" in str(error)


async def test_tools_images_and_schemas_are_sent_and_calls_come_back(settings, ollama):
    ollama.add_model(MODEL, capabilities=("completion", "tools", "vision"))
    ollama.reply(tool_calls=[("weather", {"city": "Oslo"})])
    messages = (
        Message("user", "Where?", images=(Image("image/png", b"abc"),)),
        Message("assistant", tool_calls=(ToolCall("1", "locate", {}),)),
        Message("tool", "Oslo", tool_call_id="1", tool_name="locate"),
    )
    tool = Tool("weather", "Today's", {"type": "object"})
    answer, _ = await ask(settings, ChatRequest(messages, tools=(tool,), json_schema={}))
    (call,), (body,) = answer.tool_calls, ollama.requests
    assert (answer.finish, call.name, call.arguments) == ("tool_calls", "weather", {"city": "Oslo"})
    assert call.id.startswith("call_local_")
    assert body["tools"][0]["function"]["parameters"] == {"type": "object"}
    assert (body["messages"][0]["images"], body["format"]) == (["YWJj"], "json")
    assert body["messages"][2]["tool_name"] == "locate"


@pytest.mark.parametrize(
    "reply", [{"text": "Yes.", "thinking": "Let me see."}, {"text": "<think>Hm.</think>\n\nYes."}]
)
async def test_thinking_is_left_out(settings, ollama, reply):
    ollama.reply(**reply)
    answer, _ = await ask(settings)
    assert (answer.text, len(answer.logprobs)) == ("Yes.", 2)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ({"fault": "refuse"}, Fault.BROKEN),
        ({"fault": "cut", "after": 2}, Fault.BROKEN),
        ({"fault": "no_end", "after": 2}, Fault.BROKEN),
        ({"fault": "rubbish", "after": 2}, Fault.BROKEN),
        ({"fault": "error", "after": 2}, Fault.BROKEN),
        ({"status": 500, "message": "model requires more system memory"}, Fault.BROKEN),
        ({"status": 500, "message": "invalid JSON schema in format"}, Fault.REJECTED),
    ],
)
async def test_a_failed_answer_is_never_taken_for_a_whole_one(settings, ollama, reply, fault):
    ollama.reply(**reply)
    assert (await failure(settings)).fault is fault


@pytest.mark.parametrize(
    "reply", [{"fault": "stall"}, {"fault": "stall", "after": 2}, {"text": "a " * 99, "drip": 0.05}]
)
async def test_silence_and_dripping_are_given_up_on(settings, ollama, reply):
    ollama.reply(**reply)
    assert (await failure(settings, stall_seconds=0.1)).fault is Fault.STALLED
    await asyncio.to_thread(ollama.wait_for, lambda: ollama.disconnects)


async def test_a_missing_model_and_a_stopped_server_are_told_apart(settings, ollama):
    missing = await failure(settings, HELLO, "other:1b")
    assert (missing.fault, "ollama pull other:1b" in str(missing)) == (Fault.SETUP, True)
    ollama.stop()
    assert (await failure(settings)).fault is Fault.DOWN


async def test_a_long_prompt_is_given_longer_to_start(settings, ollama):
    ollama.reply(delay=0.5)
    answer, _ = await ask(settings, ChatRequest.of("word " * 3000), stall_seconds=0.3)
    assert answer.finish == "stop"


async def test_waiting_behind_our_own_requests_is_not_a_stall(settings):
    with FakeOllama(serial=True) as ollama:
        ollama.always("a " * 30, drip=0.005)
        settings = structs.replace(settings, ollama_url=ollama.url, stall_seconds=0.6)
        async with connected(settings) as provider:
            answers = await asyncio.gather(
                *(collect(provider.stream(HELLO, MODEL)) for _ in range(6))
            )
    assert [answer.finish for answer, _ in answers] == ["stop"] * 6


async def test_closing_the_stream_stops_the_generation(settings, ollama):
    ollama.reply(fault="stall", after=2)
    async with connected(settings) as provider:
        async with aclosing(provider.stream(HELLO, MODEL)) as chunks:
            await anext(chunks)
        await asyncio.to_thread(ollama.wait_for, lambda: ollama.disconnects)


async def test_a_proxy_in_the_environment_is_not_used(settings, monkeypatch, start_engine):
    with FakeOllama() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.delenv("NO_PROXY", raising=False)
        proxy.stop()
        assert (await ask(settings))[0].finish == "stop"
        assert (await start_engine()).model.loaded


def test_a_one_token_answer_has_a_cost_though_ollama_leaves_out_its_duration():
    reader = ReplyReader(MODEL)
    reader.feed(b'{"done": true, "load_duration": 1e9, "prompt_eval_duration": 2e9}\n')
    assert (reader.end.busy_seconds, reader.end.generation_seconds) == (3, None)


def read(tokens, cuts):
    lines = [{"message": {"content": token}} for token in tokens] + [{"done": True}]
    data = "\n".join(json.dumps(line, ensure_ascii=False) for line in lines).encode()
    edges = sorted({0, len(data), *(cut % len(data) for cut in cuts)})
    reader, built = ReplyReader(MODEL), AnswerBuilder()
    for piece in [*(data[a:b] for a, b in pairwise(edges)), b""]:
        for chunk in reader.feed(piece):
            built.add(chunk)
    assert reader.end.finish == "stop"
    return built.answer().text


@given(st.lists(st.text(max_size=4) | st.sampled_from(["<", "th", " "])), st.lists(st.integers(0)))
def test_the_text_is_the_same_wherever_the_bytes_are_cut(tokens, cuts):
    assert read(tokens, cuts) == "".join(tokens)


@given(st.text("ab </\n"), st.integers(1, 9))
def test_a_think_block_is_dropped_however_it_is_split(thought, size):
    text = f"\n<think>{thought}</think>\nThe <think> tag."
    assert read([text[n : n + size] for n in range(0, len(text), size)], []) == "The <think> tag."
