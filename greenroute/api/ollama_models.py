"""What an app built for Ollama asks before it chats: which models, and what they can do."""

import hashlib

from fastapi import APIRouter, Request, Response

from greenroute.api.catalogue import Entry, find_model, list_models
from greenroute.api.deps import service_of
from greenroute.api.ollama_types import (
    OllamaDetails,
    OllamaModelBody,
    OllamaShow,
    OllamaStatus,
    OllamaTag,
    OllamaTags,
    OllamaVersion,
)
from greenroute.api.ollama_views import timestamp
from greenroute.api.openapi import documented
from greenroute.api.wire import json_response, read_body
from greenroute.errors import BadInput

# Apps turn features on by comparing Ollama's version, so this is the one whose protocol is spoken.
PROTOCOL_VERSION = "0.24.0"
# Apps trim history to the window. This is within that of Gemini's and Gemma's text models.
CLOUD_CONTEXT_TOKENS = 131_072

_STARTED = timestamp()

router = APIRouter()


@router.get("/api/tags", openapi_extra=documented(reply=OllamaTags))
async def tags(request: Request) -> Response:
    """List `auto`, `local`, `cloud` and the installed Ollama models."""
    entries = await list_models(service_of(request))
    return json_response(OllamaTags([_tag(entry) for entry in entries]))


@router.get("/api/ps", openapi_extra=documented(reply=OllamaTags))
async def loaded() -> Response:
    """Always empty: models are loaded and unloaded in Ollama, not here."""
    return json_response(OllamaTags([]))


@router.post("/api/show", openapi_extra=documented(OllamaModelBody, OllamaShow))
async def show(request: Request) -> Response:
    """Describe a model. `auto` can do whatever either side can."""
    entry = await _named(request)
    service = service_of(request)
    local = entry.local
    cloud = entry.reaches_cloud and service.settings.gemini_api_key is not None
    window = local.context_tokens if local else service.settings.context_tokens
    window = CLOUD_CONTEXT_TOKENS if cloud else window
    can = {
        "completion": True,
        "tools": cloud or (local and local.tools),
        "vision": cloud or (local and local.vision),
    }
    info = {
        "general.architecture": "greenroute",
        "general.basename": entry.name,
        "general.parameter_count": round(local.params_b * 1e9) if local else 0,
        "greenroute.context_length": window,
    }
    capabilities = [name for name, able in can.items() if able]
    parameters = f"num_ctx {window}"  # where Continue looks for it
    return json_response(OllamaShow(_details(entry), info, capabilities, _STARTED, parameters))


@router.post("/api/pull", openapi_extra=documented(OllamaModelBody, OllamaStatus))
async def pull(request: Request) -> Response:
    """Succeed for a listed model, since some apps pull theirs at every start. Downloads nothing."""
    await _named(request)
    return json_response(OllamaStatus("success"))


@router.get("/api/version", openapi_extra=documented(reply=OllamaVersion))
async def version(request: Request) -> Response:
    return json_response(OllamaVersion(PROTOCOL_VERSION, request.app.version))


async def _named(request: Request) -> Entry:
    body = await read_body(request, OllamaModelBody)
    if not (name := body.model or body.name):
        raise BadInput("The request needs a `model`.")
    return await find_model(service_of(request), name)


def _tag(entry: Entry) -> OllamaTag:
    size = entry.local.memory_bytes if entry.local else 0
    digest = hashlib.sha256(entry.name.encode()).hexdigest()  # apps use it as a key
    return OllamaTag(entry.name, entry.name, _STARTED, size, digest, _details(entry))


def _details(entry: Entry) -> OllamaDetails:
    return OllamaDetails(f"{entry.local.params_b:.3g}B" if entry.local else "")
