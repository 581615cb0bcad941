"""A loopback stand-in for Ollama 0.24 that refuses what the real one refuses."""

import asyncio
import contextlib
import hashlib
import json
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.scripted import ScriptedServer, split_tokens


@dataclass
class FakeModel:
    parameters: int = 1_711_376_384
    size: int = 1_820_611_754
    capabilities: tuple[str, ...] = ("completion",)
    context_length: int = 8192
    # Set on a stub that forwards to another host.
    remote_host: str | None = None
    loaded: bool = True


def _line(value):
    return json.dumps(value).encode() + b"\n"


def _error(status, message):
    return web.json_response({"error": message}, status=status)


class FakeOllama(ScriptedServer):
    """Holds smollm2:1.7b, already loaded, unless given other `models`.

    For one with tools: `ollama.add_model("smollm2:1.7b", capabilities=("completion", "tools"))`.
    With `serial`, it answers one request at a time, as the real one does.
    """

    TEXT = "The capital of Australia is Canberra."
    CONTENT_TYPE = "application/x-ndjson"
    RUBBISH = b"<html>not json</html>\n"
    MID_STREAM_ERROR = _line({"error": "an error was encountered while running the model"})

    def __init__(self, models=None, serial=False):
        super().__init__()
        self.models = {"smollm2:1.7b": FakeModel()} if models is None else models
        # What /api/pull can fetch. None: the registry can't be reached.
        self.registry = {"smollm2:1.7b": FakeModel(loaded=False)}
        # The bodies of requests that only load a model, and the names that were pulled.
        self.loads = []
        self.pulls = []
        # Paths that answer 404, to play a server with only part of the API.
        self.unsupported = set()
        self._turn = asyncio.Lock() if serial else contextlib.nullcontext()

    def add_model(self, name, **facts):
        self.models[name] = FakeModel(**facts)

    def routes(self):
        handlers = {
            ("GET", "/api/version"): self._version,
            ("GET", "/api/tags"): self._tags,
            ("GET", "/api/ps"): self._ps,
            ("POST", "/api/show"): self._show,
            ("POST", "/api/pull"): self._pull,
            ("POST", "/api/chat"): self._chat,
        }

        async def dispatch(request):
            handler = handlers.get((request.method, request.path))
            if handler is None or request.path in self.unsupported:
                raise web.HTTPNotFound(text="404 page not found")
            return await handler(request)

        return [web.route("*", "/{path:.*}", dispatch)]

    def _find(self, name):
        name = name.lower() if ":" in name else f"{name.lower()}:latest"
        return next((m for known, m in self.models.items() if known.lower() == name), None)

    def _listing(self, name, model):
        entry = {
            "name": name,
            "model": name,
            "modified_at": "2026-01-01T00:00:00Z",
            "size": model.size,
            "digest": hashlib.sha256(f"{name}{model.parameters}".encode()).hexdigest(),
            "details": {"family": "llama", "parameter_size": f"{model.parameters / 1e9:.1f}B"},
        }
        if model.remote_host:
            entry |= {"remote_host": model.remote_host, "remote_model": name, "size": 237}
        return entry

    async def _version(self, request):
        return web.json_response({"version": "0.24.0"})

    async def _tags(self, request):
        return web.json_response({"models": [self._listing(*m) for m in self.models.items()]})

    async def _ps(self, request):
        loaded = [
            self._listing(name, model) | {"size": int(model.size * 1.44), "size_vram": 0}
            for name, model in self.models.items()
            if model.loaded and not model.remote_host
        ]
        return web.json_response({"models": loaded})

    async def _show(self, request):
        name = (await request.json())["model"]
        if not (model := self._find(name)):
            return _error(404, f"model '{name}' not found")
        info = {
            "general.architecture": "llama",
            "general.parameter_count": model.parameters,
            "llama.context_length": model.context_length,
        }
        return web.json_response({"model_info": info, "capabilities": model.capabilities})

    async def _pull(self, request):
        name = (await request.json())["model"]
        self.pulls.append(name)
        lines = [{"status": "pulling manifest"}]
        if self.registry is None:
            lines.append({"error": "pull model manifest: dial tcp: no such host"})
        elif not (model := self.registry.get(name)):
            lines.append({"error": "pull model manifest: file does not exist"})
        else:
            layer = {"status": "pulling 0123", "digest": "sha256:0123", "total": model.size}
            lines += [layer | {"completed": model.size * n // 2} for n in range(3)]
            lines.append({"status": "success"})
            self.models[name] = model
        return web.Response(body=b"".join(map(_line, lines)), content_type=self.CONTENT_TYPE)

    async def _chat(self, request):
        body = await request.json()
        if not (model := self._find(body["model"])):
            return _error(404, f"model '{body['model']}' not found")
        if not body.get("messages"):
            self.loads.append(body)
            model.loaded = True
            return web.json_response(self._event(body, {}) | {"done": True, "done_reason": "load"})
        self.requests.append(body)
        if problem := _problem(body, model):
            return _error(400, problem)
        reply = self.next_reply()
        if reply.status != 200:
            await asyncio.sleep(reply.delay)
            return _error(reply.status, reply.message)
        model.loaded = True
        events, last = self._answer(body, reply)
        if not body.get("stream", True):
            text = "".join(event["message"]["content"] for event in events)
            return web.json_response(last | {"message": {"role": "assistant", "content": text}})
        async with self._turn:
            return await self.play(request, body, reply, [*map(_line, events)], _line(last))

    def _event(self, body, message):
        return {
            "model": body["model"],
            "created_at": "2026-01-01T00:00:00Z",
            "message": {"role": "assistant", "content": ""} | message,
            "done": False,
        }

    def _answer(self, body, reply):
        options = body.get("options") or {}
        text = self.text_of(reply, body, wants_json=bool(body.get("format")))
        for stop in options.get("stop") or ():
            text = text.partition(stop)[0]
        tokens = split_tokens(text)
        finish = reply.finish or "stop"
        if 0 < options.get("num_predict", 0) < len(tokens):
            tokens, finish = tokens[: options["num_predict"]], "length"

        events = [self._event(body, {"thinking": t}) for t in split_tokens(reply.thinking)]
        for index, token in enumerate(tokens):
            event = self._event(body, {"content": token})
            if body.get("logprobs") and (values := reply.logprobs) is not None:
                value = values if isinstance(values, int | float) else values[index % len(values)]
                event["logprobs"] = [{"token": token, "logprob": value, "bytes": [*token.encode()]}]
            events.append(event)
        if reply.tool_calls:
            calls = [{"function": {"name": n, "arguments": a}} for n, a in reply.tool_calls]
            events.append(self._event(body, {"tool_calls": calls}))
        last = self._event(body, {}) | {
            "done": True,
            "done_reason": finish,
            "total_duration": 9_000_000_000,  # includes time in the queue, so is never the cost
            "load_duration": 10_000_000,
            "prompt_eval_count": _prompt_tokens(body),
            "prompt_eval_duration": 90_000_000,
            "eval_count": len(tokens),
            "eval_duration": 10_000_000 * len(tokens),
        }
        return events, last


def _prompt_tokens(body):
    return sum(4 + len(message.get("content", "")) // 4 for message in body["messages"])


def _problem(body, model):
    """Why the real server would answer 400."""
    if not all(isinstance(message.get("content", ""), str) for message in body["messages"]):
        return "json: cannot unmarshal array into Go struct field messages.content of type string"
    if body.get("tools") and "tools" not in model.capabilities:
        return f"{body['model']} does not support tools"
    if body.get("think") and "thinking" not in model.capabilities:
        return f"{body['model']} does not support thinking"
    if "completion" not in model.capabilities:
        return f"{body['model']} does not support chat"
    if isinstance(keep := body.get("keep_alive"), str) and not keep[-1].isalpha():
        return f'time: missing unit in duration "{keep}"'
    window = min((body.get("options") or {}).get("num_ctx", 4096), model.context_length)
    if body.get("truncate") is False and _prompt_tokens(body) > window:
        return "the input length exceeds the context length"
    return None
