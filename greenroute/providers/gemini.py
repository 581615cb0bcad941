"""The cloud back end: a streamed answer from Gemini. Importing this imports Google's SDK."""

import asyncio
from collections.abc import AsyncGenerator
from functools import cached_property
from typing import Any

import aiohttp
from google import genai
from google.genai import errors, types
from yarl import URL

from greenroute.chat import ChatRequest, Sampling
from greenroute.errors import BackendError, Fault
from greenroute.providers.gemini_reply import Reply
from greenroute.providers.gemini_request import translate
from greenroute.providers.network import web_session
from greenroute.providers.patience import Patience
from greenroute.providers.protocol import Chunk
from greenroute.settings import Settings

_BASE_URL = "https://generativelanguage.googleapis.com"
_DRAWING_PATIENCE = 4
# A spent daily quota comes with a delay of seconds, which is no guide to when it returns.
_DAILY_PAUSE_SECONDS = 3600
_DEFAULT_PAUSE_SECONDS = 30

# None wakes the reader of the queue when the stream has ended.
_Arrivals = asyncio.Queue[types.GenerateContentResponse | None]


class GeminiProvider:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._base_url = settings.gemini_base_url or _BASE_URL

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return web_session(URL(self._base_url))

    @cached_property
    def _client(self) -> genai.Client:
        options = types.HttpOptions(
            base_url=self._base_url,
            # The SDK's default, v1, refuses system instructions, tools and JSON mode.
            api_version="v1beta",
            aiohttp_client=self._session,
            # Left unset, the SDK sleeps up to 10 s on a refused connection and tries again.
            retry_options=types.HttpRetryOptions(attempts=1),
        )
        key = self._settings.gemini_api_key
        return genai.Client(api_key=key, vertexai=False, http_options=options)

    async def stream(self, request: ChatRequest, model: str) -> AsyncGenerator[Chunk, None]:
        draws = model == self._settings.image_model
        config = translate(request, model, draws)
        reply = Reply(Sampling() if draws else request.sampling, model)
        arrived: _Arrivals = asyncio.Queue()
        # Closing the SDK's stream leaves its connection open. Cancelling its reader doesn't.
        reader = asyncio.create_task(self._read(model, config, arrived))
        stall_seconds = self._settings.stall_seconds * (_DRAWING_PATIENCE if draws else 1)
        # A model may think in silence before it writes.
        patience = Patience(stall_seconds, head_start=stall_seconds)
        try:
            while not reply.is_cut and not (reader.done() and arrived.empty()):
                async with patience.wait():
                    batch = [await arrived.get()]
                batch += [arrived.get_nowait() for _ in range(arrived.qsize())]
                patience.received(len(batch))
                for chunk in reply.feed(filter(None, batch)):
                    yield chunk
        except TimeoutError:
            raise BackendError(Fault.STALLED, "Gemini stalled.") from None
        finally:
            reader.cancel()
        if not reply.is_cut and (failure := reader.result()):
            raise failure
        for chunk in reply.close():
            yield chunk

    async def check(self, model: str) -> None:
        """Ask whether the key and the model are good, sending no text. Raises `BackendError`."""
        try:
            async with asyncio.timeout(10):
                await self._client.aio.models.get(model=model)
        except Exception as error:
            raise self._failure(error, model) from None

    async def close(self) -> None:
        if "_client" in vars(self):
            await self._client.aio.aclose()
        if "_session" in vars(self):
            await self._session.close()

    async def _read(
        self, model: str, config: types.GenerateContentConfig, arrived: _Arrivals
    ) -> BackendError | None:
        try:
            # The real contents are in `config`, and replace these.
            async for response in await self._client.aio.models.generate_content_stream(
                model=model, contents="", config=config
            ):
                arrived.put_nowait(response)
        except Exception as error:  # the SDK lets through whatever its transport and parser raise
            return self._failure(error, model)
        finally:
            arrived.put_nowait(None)
        return None

    def _failure(self, error: Exception, model: str) -> BackendError:
        if isinstance(error, errors.APIError):
            reason = str(error.message or error.status or "no reason given")
            if reason.lstrip().startswith("<"):
                reason = "a web page came back, perhaps from a proxy"
            if key := self._settings.gemini_api_key:
                reason = reason.replace(key, "[key]")
            return _refusal(error, reason[:300].rstrip(". "), model)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.InvalidURL | TimeoutError):
            return BackendError(Fault.DOWN, "Gemini can't be reached. Check the network.")
        if isinstance(error, aiohttp.ClientError | OSError):
            return BackendError(Fault.BROKEN, "The connection to Gemini broke in mid-answer.")
        return BackendError(Fault.BROKEN, f"The call to Gemini failed ({type(error).__name__}).")


def _refusal(error: errors.APIError, reason: str, model: str) -> BackendError:
    if error.code == 429:
        return _out_of_quota(error.details, model)
    if error.code in (401, 403) or "API key" in reason:
        return BackendError(Fault.SETUP, f"Gemini refused the key: {reason}. Check GEMINI_API_KEY.")
    if error.code == 404:
        return BackendError(
            Fault.SETUP,
            f"Gemini has no model {model}; it may have been retired. "
            "Name another in GREENROUTE_CLOUD_MODEL (or _IMAGE_MODEL, or _JUDGE_MODEL).",
        )
    if isinstance(error, errors.ClientError):
        return BackendError(Fault.REJECTED, f"Gemini refused the request: {reason}.")
    return BackendError(Fault.BROKEN, f"Gemini failed with error {error.code}: {reason}.")


def _out_of_quota(body: Any, model: str) -> BackendError:
    try:
        (advised,) = (d["retryDelay"] for d in body["error"]["details"] if "retryDelay" in d)
        delay = float(advised.removesuffix("s"))
    except (LookupError, TypeError, ValueError, AttributeError):
        delay = _DEFAULT_PAUSE_SECONDS
    if "PerDay" in str(body):
        message = f"Gemini's daily quota for {model} is spent: wait for it to reset, or raise it."
        return BackendError(Fault.QUOTA, message, max(delay, _DAILY_PAUSE_SECONDS))
    message = f"Gemini's rate limit for {model} was reached: it asked for a wait of {delay:.0f} s."
    return BackendError(Fault.QUOTA, message, delay)
