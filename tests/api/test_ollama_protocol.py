import httpx
import ollama as sdk
import pytest

from tests.api.samples import (
    CITY,
    DRAW,
    EASY,
    HARD,
    PNG_URL,
    WEATHER_TOOL,
    is_signed,
    parts,
    user,
)
from tests.fakes.gemini import PNG


@pytest.fixture
def client(server):
    with sdk.Client(server, trust_env=False) as opened:
        yield opened


def test_chat_and_generate_escalate_whole_and_streamed(client, ollama, gemini):
    for prompt, fake in ((EASY, ollama), (HARD, gemini)):
        whole = client.chat("auto:latest", user(prompt))
        *pieces, last = client.chat("auto", user(prompt), stream=True)
        assert whole.message.content == "".join(p.message.content for p in pieces) == fake.TEXT
        assert (last.done, last.done_reason, last.model) == (True, "stop", whole.model)
        assert last.eval_count > 0 and last.eval_duration > 0
        assert not any(piece.done for piece in pieces)

        generated = client.generate("auto", prompt, system="Be brief.", stream=True)
        assert "".join(piece.response for piece in generated) == fake.TEXT
        assert client.generate("auto", prompt).response == fake.TEXT


def test_a_bare_request_streams_and_its_last_line_has_the_report(server):
    reply = httpx.post(f"{server}/api/generate", content=f'{{"model":"auto","prompt":"{EASY}"}}')
    assert reply.headers["content-type"].startswith("application/x-ndjson")
    assert reply.headers["x-greenroute-route"] == "local"
    assert '"served_by":"local"' in reply.text.splitlines()[-1]


def test_an_app_can_find_describe_pull_and_load_the_aliases(client, server, ollama):
    assert [m.model for m in client.list().models] == ["auto", "local", "cloud", "smollm2:1.7b"]
    assert client.ps().models == []
    assert client.show("auto").capabilities == ["completion", "tools", "vision"]
    assert client.show("local").capabilities == ["completion"]
    assert client.show("SmolLM2:1.7b").modelinfo["greenroute.context_length"] == 4096
    assert client.pull("auto").status == "success"
    assert client.chat("auto").done_reason == client.generate("auto").done_reason == "load"
    assert httpx.get(f"{server}/api/version").json().keys() == {"version", "greenroute"}
    assert ollama.requests == ollama.pulls == []


def test_an_unknown_model_is_a_404_everywhere(client):
    for call in (
        lambda: client.chat("llama9", user(EASY)),
        lambda: list(client.generate("llama9", EASY, stream=True)),
        lambda: client.show("llama9"),
        lambda: client.pull("llama9"),
    ):
        with pytest.raises(sdk.ResponseError, match="auto") as caught:
            call()
        assert caught.value.status_code == 404


def test_options_are_passed_on_but_the_window_stays_fixed(client, ollama):
    options = {"temperature": 0.3, "top_k": 20.0, "stop": ["\n"], "repeat_penalty": 1.2}
    ollama.reply('{"city": "Canberra"}')
    reply = client.chat(
        "local",
        user(EASY),
        format=CITY,
        options=options | {"num_ctx": 8192, "num_predict": -1},
        keep_alive="-1s",
        logprobs=True,
    )
    sent = ollama.requests[0]
    assert (options | {"num_ctx": 4096}).items() <= sent["options"].items()
    assert sent["options"]["num_predict"] > 0 and sent["format"] == CITY
    assert "".join(entry.token for entry in reply.logprobs) == reply.message.content


def test_options_with_no_effect_are_named(server):
    body = {"prompt": EASY, "stream": False, "think": True, "options": {"mirostat": 2}}
    notice = httpx.post(f"{server}/api/generate", json=body).json()["greenroute"]["notice"]
    assert "think, mirostat" in notice


@pytest.mark.parametrize("side", ["local", "cloud"])
def test_a_tool_loop_keeps_its_side_although_ids_are_dropped(
    tool_model, client, ollama, gemini, side
):
    fake = ollama if side == "local" else gemini
    prompt = HARD if side == "local" else EASY  # left alone, it would go to the other side
    fake.reply(tool_calls=[("weather", {"city": "Oslo"}), ("clock", {})])
    tools = [WEATHER_TOOL, {"type": "function", "function": {"name": "clock"}}]
    pieces = client.chat(side, user(prompt), tools=tools, stream=True)
    [message] = [piece.message for piece in pieces if piece.message.tool_calls]
    results = [
        {"role": "tool", "tool_name": "clock", "content": "noon"},
        {"role": "tool", "content": "mild"},
    ]

    reply = client.chat("auto", [*user(prompt), message, *results], tools=tools)
    assert reply.message.content == fake.TEXT
    if side == "local":
        named = {m["tool_name"]: m["content"] for m in ollama.requests[-1]["messages"][-2:]}
        assert named == {"clock": "noon", "weather": "mild"}
    else:
        assert is_signed(gemini.requests[-1])


def test_a_tool_result_without_its_call_is_still_read(client, gemini):
    client.chat("cloud", [*user(EASY), {"role": "tool", "tool_name": "atlas", "content": "42"}])
    assert "atlas:\n42" in parts(gemini.requests[0], "text")[-1]["text"]


def test_images_come_in_and_go_out(client, gemini):
    client.generate("auto", "What are these?", images=[PNG, b"\xff\xd8\xff\xe0 a photo"])
    sent = [str(part) for part in parts(gemini.requests[0], "inlineData")]
    assert "image/png" in sent[0] and "image/jpeg" in sent[1]
    assert PNG_URL in client.chat("auto", user(DRAW)).message.content
