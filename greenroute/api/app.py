"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from greenroute.api import (
    errors,
    guard,
    metrics,
    ollama_api,
    openai_chat,
    openapi,
    responses,
    service_routes,
)
from greenroute.service import open_service
from greenroute.settings import Settings
from greenroute.web import routes as web_routes


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with open_service(settings) as service:
            app.state.service = service
            app.state.metrics = metrics.Metrics(service)
            yield

    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(
        title="GreenRoute",
        version=version("greenroute"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    # Routes are tried in order, so the busiest come first.
    for module in (openai_chat, ollama_api, responses, service_routes, metrics, web_routes):
        app.include_router(module.router)
    errors.install(app)
    openapi.install(app)
    guard.install(app, settings)
    return app
