"""Running the application under uvicorn, with one worker or several."""

import asyncio
import gc
import logging
import os
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from greenroute.api.app import create_app
from greenroute.api.metrics import SHARED_FOLDER_VARIABLE
from greenroute.cli.status import attend_setup, print_messages
from greenroute.errors import SettingsError
from greenroute.service import Service
from greenroute.settings import Settings

log = logging.getLogger("greenroute")
# How long answers under way may take to finish after SIGTERM.
_DRAIN_SECONDS = 120


def run(settings: Settings, listener: socket.socket, workers: int) -> None:
    config = uvicorn.Config(
        partial(_serving_app, settings, alone=workers == 1),
        factory=True,
        workers=workers,
        lifespan="on",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    if workers > 1:
        create_app(settings)  # so that a bad setting is reported once, not by each worker
        with tempfile.TemporaryDirectory(prefix="greenroute-metrics-") as folder:
            os.environ[SHARED_FOLDER_VARIABLE] = folder
            Multiprocess(config, sockets=[listener]).run()
        return
    server = uvicorn.Server(config)
    server.run([listener])
    if not server.started:
        sys.exit(STARTUP_FAILURE)


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise SettingsError(
            f"Can't listen on {settings.host} port {settings.port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _serving_app(settings: Settings, *, alone: bool) -> FastAPI:
    print_messages()
    logging.getLogger("uvicorn.error").addFilter(_drop_own_tracebacks)
    app = create_app(settings)
    opened = app.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with opened(app):
            # What start-up built lives for ever; the collector need not keep visiting it.
            gc.freeze()
            attending = asyncio.create_task(_attend(app.state.service, interactive=alone))
            try:
                yield
            finally:
                attending.cancel()

    app.router.lifespan_context = lifespan
    return app


async def _attend(service: Service, *, interactive: bool) -> None:
    """Say what is serving, and see the local model's set-up through."""
    settings = service.settings
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    if settings.gemini_api_key:
        log.info("Cloud: Gemini, with %s.", settings.cloud_model)
    else:
        log.info("Cloud: none, so every answer is local. Set GEMINI_API_KEY to add it.")
    log.info("GreenRoute is at http://%s:%d", host, settings.port)
    if interactive:
        await attend_setup(service.local)


def _drop_own_tracebacks(record: logging.LogRecord) -> bool:
    """A failed start is logged as a traceback, but our own errors say all in their message."""
    _, ours, error = str(record.msg).rpartition("\ngreenroute.errors.")
    if ours:
        record.msg = error.partition(": ")[2].strip()
    return True
