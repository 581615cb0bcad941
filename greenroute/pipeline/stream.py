"""Turning work that emits events into a stream that can be read and walked away from."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

from greenroute.pipeline.events import Done, Event, Outcome, Waiting

_QUIET_SECONDS = 2.0


class EventStream:
    def __init__(self) -> None:
        self._events: deque[Event] = deque()
        self._arrived = asyncio.Event()

    def emit(self, event: Event) -> None:
        self._events.append(event)
        self._arrived.set()

    async def read(
        self, start: Callable[[], Coroutine[Any, Any, Outcome]], running: set[asyncio.Task[Outcome]]
    ) -> AsyncGenerator[Event, None]:
        """The work stays in `running` until it has wound up, which may be after its reader left."""
        work = asyncio.create_task(start())
        running.add(work)
        work.add_done_callback(running.discard)
        work.add_done_callback(lambda _: self._arrived.set())
        loop = asyncio.get_running_loop()
        try:
            while self._events or not work.done():
                if self._events:
                    yield self._events.popleft()
                    continue
                self._arrived.clear()
                timer = loop.call_later(_QUIET_SECONDS, self.emit, Waiting())
                try:
                    await self._arrived.wait()
                finally:
                    timer.cancel()
            yield Done(work.result())
        finally:
            work.cancel()
