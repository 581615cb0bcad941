"""An Ollama and a Gemini that answer at once, so that only a router's own time is measured.

Run as a module with a port and, for the soak, the share of answers that should fail.
"""

import random
import sys
from collections.abc import Awaitable, Callable

import msgspec
from aiohttp import web

MODEL = "smollm2:1.7b"
# Fifty tokens.
ANSWER = (
    "Canberra is the capital of Australia . It lies inland , between the two largest cities , "
    "and was planned from the start as the seat of government . Parliament meets there , as does "
    "the highest court , and most national museums stand around its central lake today ."
)
TOKENS = [word if word in ".," else f" {word}" for word in ANSWER.split()]
_MODEL_LIST = {"models": [{"name": MODEL, "model": MODEL, "size": 1}]}
_SHOWN = {"capabilities": ["completion"], "model_info": {"general.parameter_count": 1_711_376_384}}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def _ollama_line(text: str, **fields: object) -> bytes:
    message = {"role": "assistant", "content": text}
    line = {"model": MODEL, "created_at": "2026-01-01T00:00:00Z", "message": message}
    return msgspec.json.encode(line | {"done": False} | fields) + b"\n"


def _ollama_end(text: str) -> bytes:
    counts = {"prompt_eval_count": 12, "eval_count": len(TOKENS), "eval_duration": 1_000_000}
    return _ollama_line(text, done=True, done_reason="stop", **counts)


def _gemini_event(text: str, **fields: object) -> bytes:
    candidate = {"content": {"parts": [{"text": text}], "role": "model"}} | fields
    return b"data: " + msgspec.json.encode({"candidates": [candidate]}) + b"\r\n\r\n"


_PLAIN = b"".join(map(_ollama_line, TOKENS)) + _ollama_end("")
_SCORED = b"".join(
    _ollama_line(token, logprobs=[{"token": token, "logprob": -0.05, "bytes": [*token.encode()]}])
    for token in TOKENS
) + _ollama_end("")
_WHOLE = _ollama_end("".join(TOKENS))
# Gemini sends a few long pieces, not single tokens.
_GEMINI = _gemini_event("".join(TOKENS[:25])) + _gemini_event(
    "".join(TOKENS[25:]), finishReason="STOP"
)


def make_app(fault_share: float) -> web.Application:
    chance = random.Random(0)

    def reply(request: web.Request, body: bytes, content_type: str) -> web.Response:
        if chance.random() < fault_share:
            fault = chance.choice(("refuse", "error", "cut", "rubbish", "empty"))
            if fault == "refuse" and request.transport:
                request.transport.abort()
            if fault == "error":
                return web.Response(status=500, text='{"error": "injected fault"}')
            body = {"cut": body[: len(body) // 2], "rubbish": b"<html>\n"}.get(fault, b"")
        return web.Response(body=body, content_type=content_type)

    async def chat(request: web.Request) -> web.Response:
        asked = msgspec.json.decode(await request.read())
        streamed = _SCORED if asked.get("logprobs") else _PLAIN
        body = streamed if asked.get("stream", True) else _WHOLE
        return reply(request, body, "application/x-ndjson")

    async def generate(request: web.Request) -> web.Response:
        await request.read()
        return reply(request, _GEMINI, "text/event-stream")

    def fixed(value: object) -> Handler:
        async def handle(_request: web.Request) -> web.Response:
            return web.json_response(value)

        return handle

    app = web.Application(client_max_size=1 << 26)
    app.add_routes(
        [
            web.post("/api/chat", chat),
            web.post("/v1beta/models/{call}", generate),
            web.get("/api/tags", fixed(_MODEL_LIST)),
            web.get("/api/ps", fixed(_MODEL_LIST)),
            web.post("/api/show", fixed(_SHOWN)),
        ]
    )
    return app


if __name__ == "__main__":
    port, share = int(sys.argv[1]), float(sys.argv[2])
    web.run_app(make_app(share), host="127.0.0.1", port=port, access_log=None, print=None)
