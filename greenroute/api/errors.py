"""Every failure as a status code and a body, in the shape of the protocol that was called."""

from collections.abc import Mapping

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from greenroute.api.wire import json_response
from greenroute.errors import BadInput, GreenRouteError

UNEXPECTED = GreenRouteError("GreenRoute failed unexpectedly. Its log has the details.")

_CODES = {404: "not_found", 405: "method_not_allowed", 413: "too_large"}
_TYPES = {401: "authentication_error", 403: "permission_error"}


class ErrorDetail(Struct):
    message: str
    type: str
    code: str
    param: str | None = None


class OpenAIError(Struct):
    error: ErrorDetail


class OllamaError(Struct):
    error: str


def openai_error(status: int, code: str, message: str) -> OpenAIError:
    kind = _TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    return OpenAIError(ErrorDetail(message, kind, code))


def speaks_ollama(path: str) -> bool:
    return path.startswith("/api/")


def error_response(
    path: str, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    body = OllamaError(message) if speaks_ollama(path) else openai_error(status, code, message)
    response = json_response(body, status)
    response.headers.update(headers or {})
    if status >= 500:
        # Both sides have been tried already; OpenAI's SDKs would run it all twice more.
        response.headers["x-should-retry"] = "false"
    return response


def install(app: FastAPI) -> None:
    for kind in (GreenRouteError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _handle)
    # Starlette runs this one last of all, and then raises again so that the server logs it.
    app.add_exception_handler(Exception, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, ClientDisconnect):
        return Response(status_code=499)  # for the access log; nobody is there to read it
    if isinstance(error, HTTPException):
        message = f"{error.detail}: {request.method} {path[:200]}"
        code = _CODES.get(error.status_code, BadInput.code)
        headers = {"allow": _allowed(request)} if error.status_code == 405 else error.headers
        return error_response(path, error.status_code, code, message, headers)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        error = BadInput(f"The request can't be used: {problem['msg']}, at {where!a:.200}.")
    known = error if isinstance(error, GreenRouteError) else UNEXPECTED
    return error_response(path, known.status, known.code, str(known))


def _allowed(request: Request) -> str:
    """The path's methods. The router's own 405 names only those of its first route."""
    routes = iter_route_contexts(request.app.routes)
    matching = (route for route in routes if route.path_regex.match(request.scope["path"]))
    return ", ".join(sorted({method for route in matching for method in route.methods or ["GET"]}))
