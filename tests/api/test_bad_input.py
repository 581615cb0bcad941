import json

import pytest

from greenroute.messages import MAX_MESSAGES, MAX_NESTING
from greenroute.service import Service
from tests.api.samples import EASY, WEATHER_TOOL, user

CHAT = "/v1/chat/completions"
PATHS = [CHAT, "/v1/route", "/v1/responses", "/v1/completions", "/api/chat", "/api/generate"]


def nested(depth):
    return json.loads('{"items":' * (depth - 1) + "{}" + "}" * (depth - 1))


def schema_format(schema):
    return {"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}}


def replayed(arguments, **extra):
    call = {"id": "1", "function": {"name": "f", "arguments": arguments}, **extra}
    return {"messages": [*user(EASY), {"role": "assistant", "tool_calls": [call]}]}


def message_of(reply):
    error = reply.json()["error"]
    if reply.url.path.startswith("/api/"):
        return error
    assert error.keys() == {"message", "type", "code", "param"}
    return error["message"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"model": "auto"', "not valid JSON"),
        (b'{"model": "\xff"}', "UTF-8"),
        (b'{"model": "\\ud83d"}', "surrogate"),
        (b"[]", "Expected `object`"),
        (b'{"model": 5}', "$.model"),
        (b'{"x":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_that_cant_be_read_is_a_400_on_every_endpoint(http, body, cause):
    for path in PATHS:
        reply = http.post(path, content=body)
        assert reply.status_code == 400
        assert cause in message_of(reply)


@pytest.mark.parametrize(
    ("path", "changes", "cause"),
    [
        (CHAT, {"messages": []}, "$.messages"),
        (CHAT, {"messages": user("")}, "empty"),
        (CHAT, {"messages": user("hi") * (MAX_MESSAGES + 1)}, str(MAX_MESSAGES)),
        (CHAT, {"messages": [{"role": "robot", "content": "hi"}]}, "role"),
        (CHAT, {"messages": user([{"type": "input_audio"}])}, "input_audio"),
        (
            CHAT,
            {"messages": user([{"type": "image_url", "image_url": "data:image/png;base64,é"}])},
            "base64",
        ),
        (CHAT, replayed("{oops"), "JSON object"),
        (CHAT, replayed(json.dumps(nested(MAX_NESTING + 1))), "nested"),
        (CHAT, replayed("{}", extra_content={"google": {"thought_signature": "é"}}), "signature"),
        (CHAT, {"max_tokens": 0}, "max_tokens"),
        (CHAT, {"temperature": 3}, "temperature"),
        (CHAT, {"seed": 10**30}, "seed"),
        (CHAT, {"n": 2}, "`n`"),
        (CHAT, {"logit_bias": {"50256": -100}}, "logit_bias"),
        (CHAT, {"modalities": ["text", "audio"]}, "audio"),
        (CHAT, {"functions": [{"name": "f"}]}, "send `tools`"),
        (CHAT, {"tools": [{"type": "function"}]}, "name"),
        (CHAT, {"tool_choice": "required"}, "no tools"),
        (CHAT, {"tools": [WEATHER_TOOL], "tool_choice": {"function": {"name": "x"}}}, "'x'"),
        (CHAT, {"response_format": {"type": "json_schema"}}, "needs a `schema`"),
        (CHAT, schema_format({"type": "text"}), "not a valid JSON Schema"),
        (CHAT, schema_format(nested(MAX_NESTING + 1)), "nested"),
        (CHAT, schema_format({"description": "x" * 300_000}), "256 KiB"),
        ("/api/chat", {"messages": [], "keep_alive": 0}, "unloading"),
        ("/v1/completions", {"prompt": "<|fim_prefix|>def f("}, "fill-in-the-middle"),
        ("/v1/responses", {"tools": [{"type": "web_search"}]}, "web_search"),
        ("/v1/responses", {"input": [{"type": "item_reference", "id": "1"}]}, "item_reference"),
        ("/api/chat", {"format": "yaml"}, "format"),
        ("/api/generate", {"raw": True}, "`raw`"),
        ("/api/generate", {"suffix": "}"}, "fill-in-the-middle"),
        ("/api/generate", {"context": [1, 2]}, "/api/chat"),
        ("/api/generate", {"images": ["cat.png"]}, "base64"),
        ("/api/show", {}, "`model`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_request_that_cant_be_honoured_is_a_400_that_names_the_cause(http, path, changes, cause):
    prompt = {"input": EASY} if path == "/v1/responses" else {"prompt": EASY}
    reply = http.post(path, json={"messages": user(EASY), "stream": True} | prompt | changes)
    assert reply.status_code == 400
    assert cause in message_of(reply)


def test_requests_at_the_limits_are_answered(http):
    tool = {"type": "function", "function": {"name": "f", "parameters": nested(MAX_NESTING)}}
    for changes in (
        {"messages": user("hi") * MAX_MESSAGES},
        {"tools": [tool]},
        {"model": "cloud"} | schema_format(nested(MAX_NESTING)),
    ):
        reply = http.post(CHAT, json={"messages": user(EASY)} | changes)
        assert reply.json()["greenroute"]["served_by"] == "cloud"


def test_wrong_paths_and_methods_get_the_protocols_shape(http):
    assert "/api/embed" in message_of(http.post("/api/embed"))
    assert http.get("/v1/embeddings").json()["error"]["code"] == "not_found"
    assert (http.get(CHAT).status_code, http.get(CHAT).headers["allow"]) == (405, "POST")
    assert http.post("/v1/limits/qa").headers["allow"] == "DELETE, PUT"
    assert "task" in message_of(http.delete("/v1/limits/juggling"))


def test_a_bug_is_reported_without_its_details(http, monkeypatch):
    def broken(*_):
        raise RuntimeError("private text")

    monkeypatch.setattr(Service, "plan", broken)
    reply = http.post("/v1/route", json={"messages": user(EASY)}, headers={"Connection": "close"})
    assert reply.status_code == 500
    assert "private text" not in message_of(reply)
