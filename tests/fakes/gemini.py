"""A loopback stand-in for the Gemini API that refuses what the real one is known to refuse."""

import asyncio
import base64
import json

from aiohttp import web

from tests.fakes.scripted import ScriptedServer, split_tokens

# One green pixel.
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M/wHwAEBgIApD5fRAAAAABJRU5ErkJggg=="
)
# Its standard and URL-safe base64 forms differ, as a real one's do.
SIGNATURE = b"\xfb\xff\xfe signed by the fake"
_PLACEHOLDER = "skip_thought_signature_validator"
_STATUSES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
_REFUSED_SETTINGS = {
    "temperature",
    "topP",
    "topK",
    "presencePenalty",
    "frequencyPenalty",
    "candidateCount",
    "responseSchema",
}


def _event(value):
    return b"data: " + json.dumps(value).encode() + b"\r\n\r\n"


def _error(code, message, details=()):
    status = _STATUSES.get(code, "INTERNAL")
    error = {"code": code, "message": message, "status": status, "details": [*details]}
    return web.json_response({"error": error}, status=code)


def _draws(model):
    return "banana" in model or "image" in model


class FakeGemini(ScriptedServer):
    """Takes any key unless given one. Each recorded body also has the URL's `model`.

    An image model answers with `PNG`, and a tool call is signed with `SIGNATURE`.
    """

    TEXT = "This answer comes from the cloud."
    CONTENT_TYPE = "text/event-stream"
    RUBBISH = b"data: <html>not json</html>\r\n\r\n"
    MID_STREAM_ERROR = _event({"error": {"code": 503, "message": "Busy.", "status": "UNAVAILABLE"}})

    def __init__(self, key=None):
        super().__init__()
        self.key = key
        # Models that answer 404.
        self.retired = {"gemini-2.5-flash"}

    def routes(self):
        return [
            web.post("/{version}/models/{model}:streamGenerateContent", self._generate),
            web.get("/{version}/models/{model}", self._describe),
        ]

    def _refusal(self, request):
        key, model = request.headers.get("x-goog-api-key"), request.match_info["model"]
        if not key or self.key not in (None, key):
            return _error(400, "API key not valid. Please pass a valid API key.")
        if request.match_info["version"] != "v1beta":
            return _error(400, "Developer instruction is not enabled for api version v1")
        if model in self.retired:
            return _error(404, f"models/{model} is not found for API version v1beta")
        return None

    async def _describe(self, request):
        if (refusal := self._refusal(request)) is not None:
            return refusal
        return web.json_response({"name": f"models/{request.match_info['model']}"})

    async def _generate(self, request):
        body = await request.json() | {"model": request.match_info["model"]}
        self.requests.append(body)
        if (refusal := self._refusal(request)) is not None:
            return refusal
        if problem := _config_problem(body) or history_problem(body):
            return _error(400, problem)
        reply = self.next_reply()
        if reply.status != 200:
            await asyncio.sleep(reply.delay)
            return _error(reply.status, reply.message, _quota_details(reply))
        if reply.blocked:
            blocked = {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
            return await self.play(request, body, reply, [], _event(blocked))
        return await self.play(request, body, reply, *self._answer(body, reply))

    def _answer(self, body, reply):
        config = body.get("generationConfig", {})
        text = self.text_of(reply, body, config.get("responseMimeType") == "application/json")
        draws = _draws(body["model"]) and reply.text is None
        for stop in config.get("stopSequences", ()):
            text = text.partition(stop)[0]
        thoughts, tokens = split_tokens(reply.thinking), [] if draws else split_tokens(text)
        finish = reply.finish or "STOP"
        room = max(0, config.get("maxOutputTokens", 65536) - len(thoughts))
        if len(tokens) > room:
            tokens, finish = tokens[:room], "MAX_TOKENS"

        parts = [{"text": thought, "thought": True} for thought in thoughts]
        parts += [{"text": token} for token in tokens]
        for index, (name, arguments) in enumerate(reply.tool_calls):
            signed = {} if index else {"thoughtSignature": base64.b64encode(SIGNATURE).decode()}
            parts.append({"functionCall": {"name": name, "args": arguments}} | signed)
        if draws:
            picture = {"mimeType": "image/png", "data": base64.b64encode(PNG).decode()}
            parts.append({"inlineData": picture})

        def chunk(part, sent, **ending):
            usage = {
                "promptTokenCount": len(json.dumps(body["contents"])) // 4,
                "candidatesTokenCount": max(0, sent - len(thoughts)),
                "thoughtsTokenCount": min(sent, len(thoughts)),
            }
            candidate = {"content": {"parts": [part], "role": "model"}, "index": 0} | ending
            return _event(
                {"candidates": [candidate], "usageMetadata": usage, "modelVersion": body["model"]}
            )

        events = [chunk(part, sent) for sent, part in enumerate(parts, 1)]
        return events, chunk({"text": ""}, len(parts), finishReason=finish)


def _quota_details(reply):
    if reply.status == 429:
        period = "PerDay" if reply.daily else "PerMinute"
        violation = {"quotaId": f"GenerateRequests{period}PerProjectPerModel-FreeTier"}
        yield {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]}
    if reply.retry_after is not None:
        delay = f"{reply.retry_after:g}s"
        yield {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}


def _config_problem(body):
    config = body.get("generationConfig", {})
    if refused := _REFUSED_SETTINGS & config.keys():
        return f"{min(refused)} is not supported by this model."
    if len(config.get("stopSequences", ())) > 5:
        return "The number of stop_sequences must not exceed 5."
    if body["model"].startswith("gemma") and "systemInstruction" in body:
        return "Developer instruction is not enabled for this model."
    if _draws(body["model"]) and ("tools" in body or "responseMimeType" in config):
        return "Function calling and JSON mode are not enabled for this model."
    for tool in body.get("tools", ()):
        for function in tool["functionDeclarations"]:
            if "parameters" in function or "$schema" in function.get("parameters_json_schema", {}):
                return 'Invalid JSON payload received. Unknown name "$schema".'
    return None


def history_problem(body):
    contents = body.get("contents")
    if not contents:
        return "contents is not specified."
    if any(turn.get("role") not in ("user", "model") for turn in contents):
        return "Please use a valid role: user, model."
    if any(not turn.get("parts") or {"text": ""} in turn["parts"] for turn in contents):
        return "Unable to submit request because it must have a text parameter."
    if contents[-1]["role"] == "model":
        return "Requests ending with a model turn are not supported."
    return _tool_problem(body)


def _tool_problem(body):
    owed = 0
    for turn in body["contents"]:
        results = [part["functionResponse"] for part in turn["parts"] if "functionResponse" in part]
        if len(results) != owed:
            return "The number of function response parts must equal that of function call parts."
        if any(not r.get("name") or not isinstance(r.get("response"), dict) for r in results):
            return "function_response needs a name and an object."
        calls = [part for part in turn["parts"] if "functionCall" in part]
        owed = len(calls)
        if body["model"].startswith("gemma"):
            if any("thoughtSignature" in call for call in calls):
                return "Thought signatures are not supported by this model."
        elif calls and not _is_signed(calls[0].get("thoughtSignature", "")):
            return "Function call is missing a thought_signature in functionCall parts."
    return None


def _is_signed(signature):
    accepted = (SIGNATURE, _PLACEHOLDER.encode())
    return signature == _PLACEHOLDER or base64.urlsafe_b64decode(signature) in accepted
