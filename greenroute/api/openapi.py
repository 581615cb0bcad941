"""The OpenAPI document, built from the same Structs that the handlers decode and encode."""

from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from greenroute.api.errors import OllamaError, OpenAIError, speaks_ollama

_REF = "#/components/schemas/{name}"
_ERRORS = {"4XX": "The request was refused.", "503": "A back end or the database can't be used."}

# Every Struct that a route has named. Their schemas are made when the document is first asked for.
_structs: dict[type, None] = dict.fromkeys([OpenAIError, OllamaError])


def documented(
    body: type | None = None, reply: type | None = None, stream: str | None = None
) -> dict[str, Any]:
    """A route's `openapi_extra`: the Structs it reads and returns, and its stream's media type."""
    content = _json(reply) if reply else {}
    if stream:
        content[stream] = {}
    extra: dict[str, Any] = {"responses": {"200": {"content": content}}}
    if body:
        extra["requestBody"] = {"required": True, "content": _json(body)}
    return extra


def install(app: FastAPI) -> None:
    def document() -> dict[str, Any]:
        app.openapi_schema = app.openapi_schema or _document(app)
        return app.openapi_schema

    app.openapi = document  # type: ignore[method-assign]


def _json(struct: type) -> dict[str, Any]:
    _structs[struct] = None
    return {"application/json": {"schema": {"$ref": _REF.format(name=struct.__name__)}}}


def _document(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title=app.title, version=app.version, description=app.description, routes=app.routes
    )
    for path, operations in document["paths"].items():
        content = _json(OllamaError if speaks_ollama(path) else OpenAIError)
        for operation in operations.values():
            operation["responses"].pop("422", None)  # FastAPI's own; here it is a 400
            for status, meaning in _ERRORS.items():
                operation["responses"][status] = {"description": meaning, "content": content}
    components = document.setdefault("components", {})
    schemas = components.setdefault("schemas", {})
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    schemas |= msgspec.json.schema_components(_structs, ref_template=_REF)[1]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{}, {"key": []}]  # needed only where GREENROUTE_API_KEY is set
    return document
