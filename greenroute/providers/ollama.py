"""The local back end: a streamed answer from Ollama, with deadlines."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

import aiohttp
import msgspec

from greenroute.chat import ChatRequest
from greenroute.errors import BackendError, Fault
from greenroute.providers.ollama_api import OllamaApi
from greenroute.providers.ollama_wire import ReplyReader, chat_body, refusal
from greenroute.providers.patience import Patience
from greenroute.providers.protocol import Chunk
from greenroute.settings import Settings

# Each of these in the prompt earns one more stall period before the first token. At the default
# 30 s that is 25 tokens a second, under half of what a 1.7B model reads on two cores.
_BYTES_PER_STALL_PERIOD = 3000
_LOAD_SECONDS = 600


class _Turn:
    """One request's wait for its first token. Ollama serves one request at a time, so the clock
    starts again whenever a request that was sent earlier makes progress."""

    def __init__(self, seconds: float, ahead: tuple["_Turn", ...]) -> None:
        self.seconds = seconds
        self.heard_at = 0.0
        self.deadline = asyncio.timeout(None)
        self._ahead = ahead
        self._loop = asyncio.get_running_loop()
        self._sent_at = self._loop.time()
        self._timer = self._loop.call_later(seconds, self._check)

    def _check(self) -> None:
        since = max([self._sent_at, *(turn.heard_at for turn in self._ahead)])
        unread = [turn.seconds for turn in self._ahead if not turn.heard_at]
        due = since + max([self.seconds, *unread])
        if due > self._loop.time():
            self._timer = self._loop.call_at(due, self._check)
        else:
            self.deadline.reschedule(due)

    def heard(self) -> None:
        self.heard_at = self._loop.time()

    def stop_waiting(self) -> None:
        self._timer.cancel()
        self._ahead = ()


class OllamaProvider:
    def __init__(self, url: str, settings: Settings) -> None:
        self.api = OllamaApi(url, settings)
        self._settings = settings
        self._chat_url = self.api.url / "api/chat"
        self._turns: set[_Turn] = set()

    async def stream(self, request: ChatRequest, model: str) -> AsyncGenerator[Chunk, None]:
        body = chat_body(request, model, self._settings)
        reader = ReplyReader(model)
        turn = _Turn(self._first_token_seconds(body), tuple(self._turns))
        self._turns.add(turn)
        response = None
        try:
            async with turn.deadline:
                response = await self._post(body)
                data = await response.content.readany()
            turn.stop_waiting()
            if response.status != 200:
                raise refusal(response.status, data, model)
            patience = Patience(self._settings.stall_seconds)
            while True:
                turn.heard()
                for chunk in reader.feed(data):
                    yield chunk
                if reader.end is not None:
                    break
                if not data:
                    # Also how Ollama gives up on a model that repeats one token.
                    raise BackendError(Fault.BROKEN, f"{model} stopped in mid-answer.")
                async with patience.wait():
                    data = await response.content.readany()
                patience.received(data.count(b"\n"))
            await _finish_reading(response)
        except (aiohttp.ClientError, OSError) as error:
            raise self._failure(error, model) from None
        finally:
            turn.stop_waiting()
            self._turns.discard(turn)
            if response is not None:
                # Closes the connection unless the reply was read in full, which stops Ollama.
                response.release()
        yield reader.end

    async def load(self, model: str) -> None:
        """Load the model, or keep it loaded, with the window that requests will ask for."""
        body = {
            "model": model,
            "messages": [],
            "stream": False,
            "options": {"num_ctx": self._settings.context_tokens},
            "keep_alive": self._settings.keep_warm_seconds,
        }
        # If this fails, the next request loads the model and reports why it can't.
        with suppress(aiohttp.ClientError, OSError):
            async with asyncio.timeout(_LOAD_SECONDS):
                response = await self._post(msgspec.json.encode(body))
                await response.read()

    async def close(self) -> None:
        await self.api.close()

    async def _post(self, body: bytes) -> aiohttp.ClientResponse:
        return await self.api.session.post(self._chat_url, data=body, allow_redirects=False)

    def _first_token_seconds(self, body: bytes) -> float:
        prompt_bytes = min(len(body), 4 * self._settings.context_tokens)
        return self._settings.stall_seconds * (1 + prompt_bytes / _BYTES_PER_STALL_PERIOD)

    def _failure(self, error: Exception, model: str) -> BackendError:
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return self.api.unreachable()
        if isinstance(error, TimeoutError):
            return BackendError(Fault.STALLED, f"{model} stalled.")
        return BackendError(Fault.BROKEN, "The connection to Ollama broke in mid-answer.")


async def _finish_reading(response: aiohttp.ClientResponse) -> None:
    """The end of the HTTP body can trail the last line. Reading it lets the connection be kept."""
    if not response.content.is_eof():
        with suppress(aiohttp.ClientError, OSError):
            async with asyncio.timeout(0.05):
                await response.content.readany()
