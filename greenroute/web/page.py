"""The page and its files. They hold no data, so they need no key."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

router = APIRouter()

# Nothing inline, nothing from another host, and no HTML reaches the document unsanitised.
CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self' blob: data:",
        "font-src 'self'",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        "require-trusted-types-for 'script'",
        "trusted-types dompurify",
    ]
)
_HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # Revalidate, so that an upgrade never mixes old modules with new.
    "Cache-Control": "no-cache",
}
_FILES = StaticFiles(directory=Path(__file__).with_name("static"))


@router.api_route("/", methods=["GET", "HEAD"])  # the ollama command probes with HEAD
async def page(request: Request) -> Response:
    return await static_file("index.html", request)


@router.get("/static/{path:path}")
async def static_file(path: str, request: Request) -> Response:
    response = await _FILES.get_response(path, request.scope)
    response.headers.update(_HEADERS)
    if path.endswith((".js", ".mjs")):
        # Windows' registry often calls these text/plain, which a browser refuses as a module.
        response.headers["Content-Type"] = "text/javascript; charset=utf-8"
    return response
