"""What the two fake back ends share: a loopback server on a thread, and scripted replies."""

import asyncio
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aiohttp import web

FAULTS = {
    "refuse": "drop the connection without a reply",
    "stall": "go silent for ever",
    "cut": "drop the connection in mid-stream",
    "no_end": "close the stream cleanly but without its end marker",
    "rubbish": "send bytes that are not the protocol",
    "error": "send an error object in mid-stream",
}


@dataclass(frozen=True)
class Reply:
    # The answer, or a function from the request's body to it. None is the fake's default.
    text: str | Callable[[dict], str] | None = None
    # Ollama only: one value for every token, a value each, or None to send none.
    logprobs: float | Sequence[float] | None = -0.02
    # (name, arguments) pairs.
    tool_calls: Sequence[tuple[str, dict]] = ()
    thinking: str = ""
    # The back end's own word, such as "length" or "MAX_TOKENS". None is a normal end.
    finish: str | None = None
    # Seconds before the reply starts, and between tokens.
    delay: float = 0
    drip: float = 0
    # One of FAULTS, which strikes once `after` tokens have been sent.
    fault: str | None = None
    after: int = 0
    # An HTTP error in place of the answer.
    status: int = 200
    message: str = "the fake was told to fail"
    # Gemini only: a 429's advised delay and whether the day's quota is spent; a blocked prompt.
    retry_after: float | None = None
    daily: bool = False
    blocked: bool = False

    def __post_init__(self):
        assert self.fault is None or self.fault in FAULTS, f"choose a fault from {list(FAULTS)}"


def split_tokens(text):
    """Words and punctuation marks, each with the space before it."""
    return re.findall(r"\s*\w+|\s*[^\w\s]|\s+", text)


class ScriptedServer:
    """Use as a context manager. `.stop()` and `.start()` keep the port."""

    TEXT = ""
    CONTENT_TYPE = ""
    RUBBISH = b""
    MID_STREAM_ERROR = b""

    def __init__(self):
        self.port = 0
        # The bodies of the requests for an answer.
        self.requests = []
        # Those of them whose client left before the end.
        self.disconnects = []
        self._script = deque()
        self._default = Reply()
        self._thread = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def reply(self, text=None, *, times=1, **options):
        """Script the next answer. See `Reply` for the options."""
        self._script.extend([Reply(text, **options)] * times)

    def always(self, text=None, **options):
        """Set the answer that is given when none is scripted."""
        self._default = Reply(text, **options)

    def wait_for(self, condition, seconds=10):
        """Block until `condition()` holds. Async tests call this through `asyncio.to_thread`."""
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the fake never saw what the test waited for"
            time.sleep(0.01)

    def start(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()

    def stop(self):
        """Die as a killed server does: open streams are cut and new connections refused."""
        if self._thread is None:
            return
        asyncio.run_coroutine_threadsafe(self._die(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._thread = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def routes(self):
        raise NotImplementedError

    async def _listen(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(
            app, handler_cancellation=True, access_log=None, shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]

    async def _die(self):
        for connection in self._runner.server.connections:
            if connection.transport:
                connection.transport.abort()
        await self._runner.cleanup()

    def next_reply(self):
        return self._script.popleft() if self._script else self._default

    def text_of(self, reply, body, wants_json):
        if callable(reply.text):
            return reply.text(body)
        if reply.text is not None:
            return reply.text
        if reply.tool_calls:
            return ""
        return '{"answer": "yes"}' if wants_json else self.TEXT

    async def play(self, request, body, reply, events, last):
        """Stream `events` and then `last`, at the reply's pace and with its fault."""
        response = web.StreamResponse(headers={"Content-Type": self.CONTENT_TYPE})
        if reply.fault == "refuse":
            request.transport.abort()
            return response
        events = events[: reply.after] if reply.fault else [*events, last]
        try:
            await asyncio.sleep(reply.delay)
            await response.prepare(request)
            for piece in events if reply.drip else [b"".join(events)]:
                await response.write(piece)
                await asyncio.sleep(reply.drip)
            await self._strike(request, response, reply.fault)
        except (asyncio.CancelledError, ConnectionError):
            self.disconnects.append(body)
            raise
        return response

    async def _strike(self, request, response, fault):
        if fault == "stall":
            await asyncio.Event().wait()
        elif fault == "cut":
            await asyncio.sleep(0.02)  # let the client read what came before
            request.transport.abort()
        elif fault == "rubbish":
            await response.write(self.RUBBISH)
        elif fault == "error":
            await response.write(self.MID_STREAM_ERROR)
