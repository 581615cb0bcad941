"""What every protocol does when an answer is slow, breaks, fails or loses its client."""

import json
import socket
from urllib.parse import urlsplit

import httpx
import ollama as ollama_sdk
import openai
import pytest

from greenroute.pipeline import stream as event_stream
from tests.api.samples import EASY, user


def chat_stream(url, model):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as client:
        for chunk in client.chat.completions.create(model=model, messages=user(EASY), stream=True):
            yield chunk.choices[0].delta.content or ""


def responses_stream(url, model):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused") as client:
        for event in client.responses.create(model=model, input=EASY, stream=True):
            yield getattr(event, "delta", "")


def ollama_stream(url, model):
    with ollama_sdk.Client(url, trust_env=False) as client:
        for piece in client.chat(model, user(EASY), stream=True):
            yield piece.message.content


each_client = pytest.mark.parametrize("stream", [chat_stream, responses_stream, ollama_stream])
SDK_ERRORS = (openai.APIError, ollama_sdk.ResponseError)


@each_client
def test_a_discarded_draft_is_never_sent_and_keep_alives_do_no_harm(
    server, ollama, gemini, stream, monkeypatch
):
    monkeypatch.setattr(event_stream, "_QUIET_SECONDS", 0.01)
    ollama.reply("I'm sorry, but I cannot help with that request.", delay=0.1)
    assert "".join(stream(server, "auto")) == gemini.TEXT


def test_a_quiet_stream_sends_keep_alives(server, ollama, monkeypatch):
    monkeypatch.setattr(event_stream, "_QUIET_SECONDS", 0.01)
    ollama.always(delay=0.1)
    body = {"messages": user(EASY), "stream": True}
    events = httpx.post(f"{server}/v1/chat/completions", json=body)
    lines = httpx.post(f"{server}/api/chat", json=body).text.splitlines()
    assert events.text.startswith(": keep-alive\n\n") and events.text.endswith("data: [DONE]\n\n")
    assert events.headers["x-greenroute-route"] == "local"
    assert json.loads(lines[0])["message"] == {"role": "assistant", "content": ""}


@each_client
def test_a_break_after_text_is_marked_before_the_other_side_answers(server, ollama, gemini, stream):
    gemini.reply("Half an answer that is lost", fault="cut", after=3)
    before, mark, after = "".join(stream(server, "cloud")).split("\n\n")
    assert (before, after) == ("Half an answer", ollama.TEXT)
    assert mark.startswith("[GreenRoute: ")


@each_client
def test_a_failure_before_any_text_has_its_status_and_is_not_retried(server, ollama, stream):
    ollama.always(status=500, message="the runner crashed")
    with pytest.raises(SDK_ERRORS, match="the runner crashed") as caught:
        list(stream(server, "local"))
    assert caught.value.status_code == 503
    assert len(ollama.requests) == 1


@each_client
def test_a_failure_after_text_raises_in_the_client(server, ollama, stream):
    ollama.always(fault="cut", after=2)
    pieces = []
    with pytest.raises(SDK_ERRORS, match="No model could answer"):
        pieces.extend(stream(server, "local"))
    assert "".join(pieces).startswith("The capital")


@pytest.mark.parametrize(
    ("path", "model", "stream"),
    [
        ("/v1/chat/completions", "auto", False),
        ("/v1/chat/completions", "auto", True),  # held, so nothing has been sent yet
        ("/v1/responses", "local", True),
        ("/api/chat", "cloud", False),
        ("/api/chat", "cloud", True),
    ],
)
def test_a_client_that_leaves_stops_the_generation(server, ollama, gemini, path, model, stream):
    asked, other = (gemini, ollama) if model == "cloud" else (ollama, gemini)
    asked.reply(fault="stall", after=2)
    body = json.dumps({"model": model, "messages": user(EASY), "input": EASY, "stream": stream})
    address = urlsplit(server)
    with socket.create_connection((address.hostname, address.port)) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall((head + body).encode())
        asked.wait_for(lambda: asked.requests)

    asked.wait_for(lambda: asked.disconnects)
    assert other.requests == []


def test_a_connection_is_reused_after_answers_slow_enough_to_be_watched(server, ollama):
    ollama.always(delay=0.1)
    with httpx.Client(base_url=server) as http:
        replies = [
            http.post("/api/chat", json={"messages": user(EASY), "stream": stream})
            for stream in (False, True, False)
        ]
    assert all(ollama.TEXT in reply.text for reply in replies)
    assert len({id(reply.extensions["network_stream"]) for reply in replies}) == 1
