import json

import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

from tests.api.samples import (
    DRAW,
    EASY,
    PNG_BASE64,
    PNG_URL,
    TWO_CALLS,
    WEATHER,
    is_signed,
    parts,
    user,
)

TOOLS = [{"type": "function", **WEATHER}]
EVENT = pydantic.TypeAdapter(ResponseStreamEvent)


def streamed(client, **request):
    """The response as the SDK builds it, once each event has passed the SDK's own types."""
    with client.responses.stream(**request) as stream:
        events = [EVENT.validate_python(event.to_dict(warnings=False)) for event in stream]
        assert [event.sequence_number for event in events] == list(range(len(events)))
        return stream.get_final_response(), events


def test_text_is_answered_whole_and_streamed(client, ollama):
    whole = client.responses.create(model="auto", input=EASY, instructions="Be brief.")
    Response.model_validate(whole.to_dict())
    assert (whole.output_text, whole.status) == (ollama.TEXT, "completed")
    assert (whole.usage.output_tokens, whole.greenroute["served_by"]) == (7, "local")
    assert ollama.requests[0]["messages"][0]["content"] == "Be brief."

    final, events = streamed(client, model="auto", input=EASY)
    assert final.output_text == "".join(getattr(e, "delta", "") for e in events) == ollama.TEXT
    assert [event.type.removeprefix("response.") for event in events] == [
        "created",
        "in_progress",
        "output_item.added",
        "content_part.added",
        "output_text.delta",
        "output_text.done",
        "content_part.done",
        "output_item.done",
        "completed",
    ]


def test_a_token_limit_makes_the_response_incomplete(client):
    request = {"model": "local", "input": EASY, "max_output_tokens": 2}
    *_, last = client.responses.create(**request, stream=True)
    assert last.type == "response.incomplete"
    assert last.response.incomplete_details.reason == "max_output_tokens"


@pytest.mark.parametrize("stream", [False, True])
def test_function_calls_go_round_with_their_signature(tool_model, client, gemini, stream):
    gemini.reply("Let me look.", tool_calls=TWO_CALLS)
    request = {"model": "cloud", "input": user(EASY), "tools": TOOLS}
    first = streamed(client, **request)[0] if stream else client.responses.create(**request)
    _, *calls = first.output
    assert [(call.name, json.loads(call.arguments)) for call in calls] == TWO_CALLS

    results = [{"type": "function_call_output", "call_id": c.call_id, "output": "9"} for c in calls]
    history = [*user(EASY), *first.output, *results]
    assert client.responses.create(model="auto", input=history, tools=TOOLS).output_text
    assert [turn["role"] for turn in gemini.requests[1]["contents"]] == ["user", "model", "user"]
    assert is_signed(gemini.requests[1])


def test_a_schema_gives_a_parsed_answer(client, ollama):
    class Place(pydantic.BaseModel):
        city: str

    ollama.reply('{"city": "Canberra"}')
    reply = client.responses.parse(model="local", input=EASY, text_format=Place)
    assert reply.output_parsed == Place(city="Canberra")
    assert ollama.requests[0]["format"]["required"] == ["city"]


def test_images_come_in_and_go_out(client, gemini):
    drawn, _ = streamed(client, model="auto", input=DRAW, tools=[{"type": "image_generation"}])
    assert [item.result for item in drawn.output] == [PNG_BASE64]

    question = [
        {"type": "input_text", "text": "Is this the same?"},
        {"type": "input_image", "image_url": PNG_URL},
    ]
    client.responses.create(model="auto", input=[*user(DRAW), *drawn.output, *user(question)])
    assert parts(gemini.requests[-1], "inlineData")


def test_server_side_state_is_refused_with_the_alternative(client):
    with pytest.raises(openai.BadRequestError, match="send the whole conversation"):
        client.responses.create(model="auto", input=EASY, previous_response_id="resp_1")
