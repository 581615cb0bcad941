import json
import socket

import httpx
import openai
import pydantic
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from tests.api.samples import (
    CITY,
    DRAW,
    EASY,
    HARD,
    PNG_BASE64,
    PNG_URL,
    TWO_CALLS,
    WEATHER_TOOL,
    is_signed,
    parts,
    user,
)


def ask(client, prompt=EASY, model="auto", **options):
    messages = prompt if isinstance(prompt, list) and "role" in prompt[0] else user(prompt)
    return client.chat.completions.create(model=model, messages=messages, **options)


def text_of(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


def test_a_completion_says_where_it_ran_in_body_and_headers(client, ollama, gemini):
    for prompt, side, fake in ((EASY, "local", ollama), (HARD, "cloud", gemini)):
        raw = client.chat.completions.with_raw_response.create(model="auto", messages=user(prompt))
        reply = ChatCompletion.model_validate_json(raw.content)

        assert reply.choices[0].message.content == fake.TEXT
        assert reply.model == raw.headers["x-greenroute-model"] == fake.requests[-1]["model"]
        assert reply.greenroute["served_by"] == raw.headers["x-greenroute-served-by"] == side
        assert reply.greenroute["route"] == raw.headers["x-greenroute-route"] == side
        assert reply.greenroute["reason"] == raw.headers["x-greenroute-reason"]
        assert reply.id == raw.headers["x-greenroute-id"]
        assert reply.usage.total_tokens > reply.usage.completion_tokens > 0


def test_a_stream_reports_in_its_last_choice_chunk_and_counts_only_when_asked(client, ollama):
    stream = ask(client, stream=True)
    chunks = [ChatCompletionChunk.model_validate(chunk.to_dict()) for chunk in stream]
    assert text_of(chunks) == ollama.TEXT
    assert all(chunk.choices and chunk.usage is None for chunk in chunks)
    assert [chunk.choices[0].delta.role for chunk in chunks].count("assistant") == 1
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert chunks[-1].greenroute["served_by"] == stream.response.headers["x-greenroute-served-by"]

    *_, last_choice, counts = ask(client, stream=True, stream_options={"include_usage": True})
    assert last_choice.greenroute["route"] == "local"
    assert counts.choices == []
    assert counts.usage.completion_tokens == 7


def test_a_completions_id_takes_feedback(client, server):
    vote = {"id": ask(client).id, "rating": "up"}
    assert httpx.post(f"{server}/v1/feedback", json=vote).json()["rating"] == "up"


def test_route_decides_as_a_completion_would_and_calls_no_model(client, server, ollama, gemini):
    decision = httpx.post(f"{server}/v1/route", json={"messages": user(HARD)}).json()
    forced = httpx.post(f"{server}/v1/route", json={"model": "local", "messages": user(HARD)})
    assert ollama.requests == gemini.requests == []
    assert (forced.json()["route"], forced.json()["override"]["id"]) == ("local", "choice")
    assert decision.items() <= ask(client, HARD).greenroute.items()


def test_models_are_listed_and_an_unknown_one_is_a_404_even_for_a_stream(client):
    assert [m.id for m in client.models.list()] == ["auto", "local", "cloud", "smollm2:1.7b"]
    assert client.models.retrieve("smollm2:1.7b").owned_by == "ollama"
    for call in (
        lambda: ask(client, model="gpt-4o"),
        lambda: ask(client, model="gpt-4o", stream=True),
        lambda: client.models.retrieve("gpt-4o"),
    ):
        with pytest.raises(openai.NotFoundError, match="auto") as caught:
            call()
        assert caught.value.code == "model_not_found"


def test_roles_parts_and_sampling_reach_the_local_model(client, ollama):
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        *user([{"type": "text", "text": EASY}]),
    ]
    sampling = {"temperature": 0.5, "top_p": 0.9, "seed": 3, "presence_penalty": 1}
    reply = ask(client, messages, "local", stop="Canberra", max_completion_tokens=3, **sampling)

    sent = ollama.requests[0]
    assert [(m["role"], m["content"]) for m in sent["messages"]] == [
        ("system", "Be brief."),
        ("user", EASY),
    ]
    assert (sampling | {"stop": ["Canberra"], "num_predict": 3}).items() <= sent["options"].items()
    assert reply.choices[0].finish_reason == "length"


def test_an_apps_ordinary_defaults_draw_no_error_or_notice(client):
    defaults = {"n": 1, "logit_bias": {}, "logprobs": False, "user": "u", "store": False}
    defaults |= {"tools": [], "tool_choice": "auto", "stop": [], "modalities": ["text"]}
    reply = ask(client, response_format={"type": "text"}, extra_body={"chat_id": 1}, **defaults)
    assert reply.greenroute["notice"] is None


def test_logprobs_come_from_the_local_model_and_what_had_no_effect_is_named(client, ollama):
    whole = ask(client, logprobs=True).choices[0].logprobs.content
    chunks = [c.choices[0].logprobs for c in ask(client, logprobs=True, stream=True)]
    assert "".join(entry.token for entry in whole) == ollama.TEXT
    assert [entry for chunk in chunks if chunk for entry in chunk.content] == whole

    notice = ask(client, HARD, logprobs=True, reasoning_effort="high").greenroute["notice"]
    assert "logprobs" in notice and "reasoning_effort" in notice


def test_an_image_goes_to_the_side_that_can_see(client, gemini):
    image = {"type": "image_url", "image_url": {"url": PNG_URL, "detail": "low"}}
    reply = ask(client, [{"type": "text", "text": "What is this?"}, image])
    assert reply.greenroute["served_by"] == "cloud"
    assert len(parts(gemini.requests[0], "inlineData")) == 1


def test_an_image_address_is_refused_and_not_fetched(client):
    with socket.create_server(("127.0.0.1", 0)) as site:
        url = f"http://127.0.0.1:{site.getsockname()[1]}/cat.png"
        with pytest.raises(openai.BadRequestError, match="never fetches"):
            ask(client, [{"type": "image_url", "image_url": {"url": url}}])
        site.setblocking(False)
        with pytest.raises(BlockingIOError):
            site.accept()


def test_a_drawn_image_arrives_and_returns_in_history_as_an_image(client, gemini):
    content = ask(client, DRAW).choices[0].message.content
    assert content == text_of(ask(client, DRAW, stream=True)) == f"![image]({PNG_URL})"

    ask(client, [*user(DRAW), {"role": "assistant", "content": content}, *user(HARD)], "cloud")
    assert not any(PNG_BASE64 in part["text"] for part in parts(gemini.requests[-1], "text"))


def test_json_mode_and_schemas_reach_both_sides(client, ollama, gemini):
    class Place(pydantic.BaseModel):
        city: str

    for model, fake in (("local", ollama), ("cloud", gemini)):
        fake.reply('{"city": "Canberra"}')
        reply = client.chat.completions.parse(
            model=model, messages=user(EASY), response_format=Place
        )
        assert reply.choices[0].message.parsed == Place(city="Canberra")
    assert ollama.requests[0]["format"]["required"] == ["city"]
    assert gemini.requests[0]["generationConfig"]["responseJsonSchema"]["required"] == ["city"]

    reply = ask(client, model="local", response_format={"type": "json_object"})
    assert json.loads(reply.choices[0].message.content) and ollama.requests[-1]["format"] == "json"


@pytest.mark.parametrize("stream", [False, True])
def test_a_cloud_tool_loop_keeps_its_side_and_its_signature(tool_model, client, gemini, stream):
    gemini.reply(tool_calls=TWO_CALLS)
    request = {"model": "cloud", "messages": user(EASY), "tools": [WEATHER_TOOL]}
    if stream:
        with client.chat.completions.stream(**request) as events:
            choice = events.get_final_completion().choices[0]
    else:
        choice = client.chat.completions.create(**request).choices[0]
    calls = choice.message.tool_calls
    assert choice.finish_reason == "tool_calls"
    assert [(c.function.name, json.loads(c.function.arguments)) for c in calls] == TWO_CALLS
    assert calls[0].extra_content["google"]["thought_signature"]

    results = [{"role": "tool", "tool_call_id": call.id, "content": "mild"} for call in calls]
    reply = ask(client, [*user(EASY), choice.message, *results], tools=[WEATHER_TOOL])
    assert reply.greenroute["override"]["id"] == "tool_loop"
    assert reply.choices[0].message.content == gemini.TEXT
    assert is_signed(gemini.requests[-1])


def test_tool_choice_and_parallel_calls_are_honoured(tool_model, client, ollama, gemini):
    tools = [WEATHER_TOOL, {"type": "function", "function": {"name": "clock"}}]
    ask(client, model="local", tools=tools, tool_choice="none")
    assert not ollama.requests[0].get("tools")

    gemini.reply(tool_calls=TWO_CALLS)
    named = {"type": "function", "function": {"name": "weather"}}
    reply = ask(client, tools=tools, tool_choice=named, parallel_tool_calls=False)
    [declared] = gemini.requests[0]["tools"][0]["functionDeclarations"]
    assert declared["parameters_json_schema"] == CITY
    assert len(reply.choices[0].message.tool_calls) == 1


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_legacy_completion_answers_its_prompt(client, ollama):
    whole = client.completions.create(model="auto", prompt=EASY)
    chunks = list(client.completions.create(model="auto", prompt=[EASY], stream=True))
    assert whole.choices[0].text == "".join(c.choices[0].text for c in chunks) == ollama.TEXT
    assert chunks[-1].choices[0].finish_reason == "stop"


def test_private_text_that_only_the_cloud_could_answer_is_a_403(client, gemini):
    content = [
        {"type": "text", "text": "My password is Tr0ub4dor&3x. What is in this picture?"},
        {"type": "image_url", "image_url": {"url": PNG_URL}},
    ]
    with pytest.raises(openai.PermissionDeniedError, match="cloud") as caught:
        ask(client, content, stream=True)
    assert caught.value.code == "kept_private"
    assert "Tr0ub4dor" not in str(caught.value) and gemini.requests == []


def test_an_answer_that_the_cloud_cut_short_says_why(client, gemini):
    for finish, reason in (("SAFETY", "content_filter"), ("MAX_TOKENS", "length")):
        gemini.reply("It begins", finish=finish)
        assert ask(client, model="cloud").choices[0].finish_reason == reason
