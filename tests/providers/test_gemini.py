import asyncio
import base64
from contextlib import aclosing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from greenroute.chat import ChatRequest, Image, Message, Sampling, Tool, ToolCall
from greenroute.errors import BackendError, Fault
from greenroute.providers.answers import collect
from greenroute.providers.cutoff import Cutoff
from greenroute.providers.gemini import GeminiProvider
from greenroute.providers.gemini_request import translate
from tests.fakes.gemini import PNG, SIGNATURE, history_problem

MODEL = "gemini-3.5-flash-lite"
HELLO = ChatRequest.of("Hello")
SCHEMA = {"type": "object", "properties": {"city_name": {"type": ["string", "null"]}}}
WEATHER = Tool("weather", "Today's", SCHEMA | {"$schema": "http://json-schema.org/schema"})


@pytest.fixture
async def provider(settings):
    provider = GeminiProvider(settings)
    yield provider
    await provider.close()


async def ask(provider, request=HELLO, model=MODEL):
    return (await collect(provider.stream(request, model)))[0]


async def failure(provider, model=MODEL):
    with pytest.raises(BackendError) as caught:
        await ask(provider, HELLO, model)
    return caught.value


def sampled(**sampling):
    return structs.replace(HELLO, sampling=Sampling(**sampling))


async def test_thoughts_are_counted_but_not_shown(provider, gemini):
    gemini.reply("One two", thinking="Let me see")
    answer, end = await collect(provider.stream(sampled(temperature=0.2, top_k=4), MODEL))
    assert (answer.text, answer.finish) == ("One two", "stop")
    assert (end.model, end.output_tokens) == (MODEL, 5)
    assert gemini.requests[0]["store"] is False


async def test_system_text_goes_where_the_model_takes_it(provider, gemini):
    request = ChatRequest((Message("system", "Be brief."), Message("user", "Hi")))
    await ask(provider, request)
    await ask(provider, request, "gemma-4-31b-it")
    to_gemini, to_gemma = gemini.requests
    assert to_gemini["systemInstruction"]["parts"] == [{"text": "Be brief."}]
    assert to_gemma["contents"][0]["parts"] == [{"text": "Be brief."}, {"text": "Hi"}]


async def test_a_small_token_limit_is_not_spent_on_thinking(provider, gemini):
    gemini.reply("one two three four five", thinking="a long " * 20)
    answer = await ask(provider, sampled(max_tokens=3))
    assert (answer.text, answer.finish) == ("one two three", "length")


@pytest.mark.parametrize("stops", [("o th",), (*"12345", "o th")])
async def test_stop_sequences_hold_past_the_five_that_gemini_takes(provider, gemini, stops):
    gemini.reply("one two three")
    answer = await ask(provider, sampled(stop=stops))
    assert (answer.text, answer.finish) == ("one tw", "stop")


async def test_schemas_arrive_whole(provider, gemini):
    await ask(provider, ChatRequest(HELLO.messages, json_schema=SCHEMA))
    await ask(provider, ChatRequest(HELLO.messages, tools=(WEATHER,), tool_required=True))
    as_json, with_tool = gemini.requests
    assert as_json["generationConfig"]["responseJsonSchema"] == SCHEMA
    assert with_tool["tools"][0]["functionDeclarations"][0]["parameters_json_schema"] == SCHEMA
    assert with_tool["toolConfig"]["functionCallingConfig"]["mode"] == "ANY"


async def test_a_tool_loop_gets_its_signature_back(provider, gemini):
    gemini.reply(
        tool_calls=[("weather", {"city_name": "Oslo"}), ("weather", {"city_name": "Rome"})]
    )
    answer = await ask(provider, ChatRequest(HELLO.messages, tools=(WEATHER,)))
    oslo, rome = answer.tool_calls
    assert (answer.finish, oslo.arguments) == ("tool_calls", {"city_name": "Oslo"})
    assert oslo.id.startswith("call_cloud_")
    history = (
        *HELLO.messages,
        Message("assistant", tool_calls=(oslo, rome)),
        Message("tool", "sun", tool_call_id=rome.id),
        Message("tool", "rain", tool_call_id=oslo.id),
    )
    await ask(provider, ChatRequest(history, tools=(WEATHER,)))
    _, calls, results = (turn["parts"] for turn in gemini.requests[1]["contents"])
    assert base64.b64decode(calls[0]["thoughtSignature"]) == SIGNATURE
    assert [r["functionResponse"]["response"]["output"] for r in results] == ["rain", "sun"]


calls = st.builds(ToolCall, st.sampled_from("12"), st.sampled_from("fg"), st.just({}))
texts = st.sampled_from(["", " ", "text"])
pictures = st.sampled_from([(), (Image("image/png", PNG),)])
messages = st.one_of(
    st.builds(Message, st.sampled_from(["system", "user"]), texts, pictures),
    st.builds(
        Message, st.just("assistant"), texts, tool_calls=st.lists(calls, max_size=2).map(tuple)
    ),
    st.builds(Message, st.just("tool"), texts, pictures, tool_call_id=st.sampled_from("123")),
)


@given(st.lists(messages, max_size=8), st.sampled_from([MODEL, "gemma-4-31b-it"]))
def test_any_history_becomes_one_that_gemini_accepts(history, model):
    config = translate(ChatRequest((*HELLO.messages, *history)), model, False)
    assert history_problem(config.http_options.extra_body | {"model": model}) is None


async def test_the_image_model_draws(provider, settings):
    request = ChatRequest(HELLO.messages, tools=(WEATHER,), json_schema={})
    answer = await ask(provider, request, settings.image_model)
    assert answer.images == (Image("image/png", PNG),)


@pytest.mark.parametrize("reply", [{"blocked": True}, {"text": "", "finish": "SAFETY"}])
async def test_a_blocked_prompt_or_answer_is_reported_as_filtered(provider, gemini, reply):
    gemini.reply(**reply)
    assert (await ask(provider)).finish == "content_filter"


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ({"fault": "refuse"}, Fault.BROKEN),
        ({"fault": "cut", "after": 2}, Fault.BROKEN),
        ({"fault": "no_end", "after": 2}, Fault.BROKEN),
        ({"fault": "no_end"}, Fault.BROKEN),
        ({"fault": "rubbish", "after": 2}, Fault.BROKEN),
        ({"fault": "error", "after": 2}, Fault.BROKEN),
        ({"finish": "MALFORMED_FUNCTION_CALL"}, Fault.BROKEN),
        ({"status": 500}, Fault.BROKEN),
        ({"status": 400}, Fault.REJECTED),
        ({"status": 404}, Fault.SETUP),
    ],
)
async def test_a_failure_is_raised_and_not_retried(provider, gemini, reply, fault):
    gemini.reply(**reply)
    assert ((await failure(provider)).fault, len(gemini.requests)) == (fault, 1)


async def test_a_rate_limit_gives_its_delay_and_a_daily_quota_a_long_one(provider, gemini):
    gemini.reply(status=429, retry_after=34)
    gemini.reply(status=429, retry_after=34, daily=True)
    minute, day = await failure(provider), await failure(provider)
    assert (minute.fault, minute.retry_after) == (Fault.QUOTA, 34)
    assert (day.fault, day.retry_after) == (Fault.QUOTA, 3600)


async def test_a_bad_key_is_named_but_never_shown(provider, gemini, settings):
    gemini.reply(status=400, message=f"API key not valid: {settings.gemini_api_key}")
    error = await failure(provider)
    assert (error.fault, "GEMINI_API_KEY" in str(error)) == (Fault.SETUP, True)
    assert settings.gemini_api_key not in str(error)


async def test_an_unreachable_gemini_is_down(provider, gemini):
    gemini.stop()
    assert (await failure(provider)).fault is Fault.DOWN


async def test_a_stall_is_given_up_on(settings, gemini):
    provider = GeminiProvider(structs.replace(settings, stall_seconds=0.2))
    gemini.reply(fault="stall", after=2)
    assert (await failure(provider)).fault is Fault.STALLED
    await provider.close()


async def test_closing_the_stream_closes_the_connection(provider, gemini):
    gemini.reply(fault="stall", after=2)
    async with aclosing(provider.stream(HELLO, MODEL)) as chunks:
        await anext(chunks)
    await asyncio.to_thread(gemini.wait_for, lambda: gemini.disconnects)


@given(st.lists(st.text("ab", max_size=3)), st.text("ab", min_size=1, max_size=4))
def test_a_stop_sequence_is_found_across_chunks(pieces, stop):
    cutoff, passed = Cutoff((stop,), None), ""
    for piece in pieces:
        if cutoff.finish is None:
            passed += cutoff.feed(piece, None)
    assert passed + cutoff.held == "".join(pieces).partition(stop)[0]
