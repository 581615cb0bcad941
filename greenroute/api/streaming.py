"""Sending an answer as it comes, and stopping the work when its client has left."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from types import TracebackType

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from greenroute.api.errors import UNEXPECTED
from greenroute.errors import GreenRouteError

SSE = "text/event-stream"
NDJSON = "application/x-ndjson"

# A request that is over sooner than this never pays for a watching task.
_WATCH_AFTER_SECONDS = 0.05


class StopOnDisconnect:
    """A `with` block that is cancelled, and raises `ClientDisconnect`, if the client leaves.

    Read the request's body first: this consumes what `receive` yields.
    """

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._watcher: asyncio.Task[None] | None = None
        self._left = False

    def __enter__(self) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._task = task
        self._timer = task.get_loop().call_later(_WATCH_AFTER_SECONDS, self._start_watching)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._timer.cancel()
        if self._watcher:
            self._watcher.cancel()
        # If anyone else has cancelled the task too, that cancellation carries on.
        if self._left and self._task.uncancel() == 0 and kind is asyncio.CancelledError:
            raise ClientDisconnect from None

    def _start_watching(self) -> None:
        self._watcher = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._left = True
        self._task.cancel()


class Last(bytes):
    """The final frame, if the generator knows it to be: it shares a write with the stream's end."""


class Streamed(Response):
    """Sends each frame as it is yielded, and closes `frames` if the client leaves.

    The status waits for the first frame, so an error before it is an ordinary error response, and
    `late_headers` may grow until then. A later error ends the stream with `error_frame(error)`.
    """

    def __init__(
        self,
        frames: AsyncGenerator[bytes, None],
        media_type: str,
        error_frame: Callable[[GreenRouteError], bytes],
        late_headers: Sequence[tuple[bytes, bytes]] = (),
    ) -> None:
        self.status_code = 200
        self.background = None
        self.raw_headers = [
            (b"content-type", f"{media_type}; charset=utf-8".encode()),
            (b"cache-control", b"no-store"),
            (b"x-accel-buffering", b"no"),  # or nginx holds the stream back
        ]
        self._frames = frames
        self._error_frame = error_frame
        self._late_headers = late_headers
        self._started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        last = b""
        try:
            async with aclosing(self._frames):
                with StopOnDisconnect(receive):
                    async for frame in self._frames:
                        if isinstance(frame, Last):
                            last = frame
                        else:
                            await self._send(send, frame, more=True)
        except ClientDisconnect:
            return
        except Exception as error:
            if not self._started:
                raise
            if not isinstance(error, GreenRouteError):
                await self._send(send, self._error_frame(UNEXPECTED), more=False)
                raise
            last = self._error_frame(error)
        await self._send(send, last, more=False)

    async def _send(self, send: Send, body: bytes, more: bool) -> None:
        if not self._started:
            self._started = True
            headers = [*self.raw_headers, *self._late_headers]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body, "more_body": more})
