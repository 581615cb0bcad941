"""Who may call the service, and with how much: Host, Origin, the API key and the body's size."""

import hmac
from functools import lru_cache
from ipaddress import ip_address

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from greenroute.api.errors import error_response
from greenroute.errors import SettingsError
from greenroute.settings import Settings

MAX_BODY_BYTES = 32 * 1024 * 1024
_TOO_LARGE = f"The request body is over the limit of {MAX_BODY_BYTES // 1024 // 1024} MiB"

# Names that no web site can own, so none can point one at this machine. The last two are how a
# container reaches its host.
_OWN_NAMES = ("localhost", "host.docker.internal", "host.containers.internal")
# Desktop apps that are built on a browser engine. No web page can have such an origin.
_APP_SCHEMES = ("app://", "tauri://", "vscode-file://", "vscode-webview://")


def install(app: FastAPI, settings: Settings) -> None:
    if not settings.api_key and not _is_loopback(settings.host):
        raise SettingsError(
            f"Listening on {settings.host or 'every address'} would open GreenRoute to other "
            "machines. Set GREENROUTE_API_KEY to a secret of your own, or listen on 127.0.0.1."
        )
    app.add_middleware(Guard, settings=settings)


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._key = (settings.api_key or "").encode()
        self._origins = {origin.lower().rstrip("/") for origin in settings.allowed_origins}
        self._hosts = {_host_name(origin.partition("://")[2]) for origin in self._origins} - {""}
        # Only origins that passed the check get this far. A preflight carries no key.
        self._with_cors = CORSMiddleware(
            self._admit,
            allow_origin_regex=".*",
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["*"],
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        app: ASGIApp = self._admit
        if not self._host_allowed(host):
            message = (
                f"GreenRoute doesn't answer to the name {host[:100]!a}. Use localhost or "
                "127.0.0.1, or set GREENROUTE_API_KEY to serve under any name."
            )
            app = error_response(scope["path"], 403, "forbidden_host", message)
        elif origin and origin.partition("://")[2] != host:
            app = self._with_cors if self._origin_allowed(origin) else _other_site(scope)
        elif not origin and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            # An image or script tag on another site sends no Origin. A link to the page is fine.
            app = app if _is_public(scope["path"]) else _other_site(scope)
        return await app(scope, receive, send)

    def _host_allowed(self, host: str) -> bool:
        # A site that rebinds its name to this machine still lacks the key.
        return bool(self._key) or _is_own(host) or _host_name(host) in self._hosts

    def _origin_allowed(self, origin: str) -> bool:
        return origin in self._origins or "*" in self._origins or origin.startswith(_APP_SCHEMES)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        path = scope["path"]
        app = self._app
        if self._key and not _is_public(path) and not self._has_key(headers):
            message = "Send the server's GREENROUTE_API_KEY as `Authorization: Bearer <key>`."
            challenge = {"www-authenticate": "Bearer"}
            app = error_response(path, 401, "invalid_api_key", message, challenge)
        elif b"transfer-encoding" in headers:
            receive = _counting(receive)
        elif int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            app = error_response(path, 413, "too_large", f"{_TOO_LARGE}.")
        await app(scope, receive, send)

    def _has_key(self, headers: dict[bytes, bytes]) -> bool:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        return scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._key)


def _is_public(path: str) -> bool:
    """The page must load before it can ask for the key."""
    return path in ("/", "/health", "/favicon.ico") or path.startswith("/static/")


def _other_site(scope: Scope) -> ASGIApp:
    message = (
        "Requests from other web sites are refused. "
        "To allow one, add its origin to GREENROUTE_ALLOWED_ORIGINS."
    )
    return error_response(scope["path"], 403, "forbidden_origin", message)


def _counting(receive: Receive) -> Receive:
    """Apply the limit to a body that did not state its length."""
    total = 0

    async def counted() -> Message:
        nonlocal total
        message = await receive()
        total += len(message.get("body", b""))
        if total > MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counted


@lru_cache(maxsize=64)
def _is_own(host: str) -> bool:
    name = _host_name(host)
    return name in _OWN_NAMES or name.endswith(".localhost") or _is_loopback(name)


def _host_name(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name.lower() == "localhost"
