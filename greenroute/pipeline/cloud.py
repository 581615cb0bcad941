"""The only way to the cloud: past the privacy gate, the budget and any pause."""

import asyncio
import importlib
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from datetime import UTC, date, datetime

from greenroute.chat import Answer, ChatRequest
from greenroute.errors import BackendError, Fault, StoreError
from greenroute.pipeline.breaker import Breaker
from greenroute.privacy.gate import Gate
from greenroute.providers.answers import collect
from greenroute.providers.protocol import Chunk, Provider
from greenroute.settings import Settings
from greenroute.store import Store


class Cloud:
    def __init__(self, settings: Settings, gate: Gate, store: Store) -> None:
        self._settings = settings
        self._gate = gate
        self._store = store
        self._provider: Provider | None = None
        # Quotas are per model: a key that can't draw can still chat.
        self._breakers: defaultdict[str, Breaker] = defaultdict(Breaker)
        self._budget_spent_on: date | None = None

    @property
    def budget_spent(self) -> bool:
        return self._budget_spent_on is not None and self._budget_spent_on == _today()

    def unavailable(self, model: str | None = None, *, last_resort: bool = False) -> str | None:
        """Why the cloud can't be used now. As a last resort, a recent outage is worth a try."""
        if not self._settings.gemini_api_key:
            return "No cloud is set up: set GEMINI_API_KEY to add one."
        if self.budget_spent:
            return self._budget_message()
        cause = self._breakers[model or self._settings.cloud_model].cause
        if cause and (cause.fault is Fault.QUOTA or not last_resort):
            return str(cause)
        return None

    async def stream(self, request: ChatRequest, model: str) -> AsyncGenerator[Chunk, None]:
        self._gate.admit(request)
        provider = await self.connect()
        await self._spend_budget()
        breaker = self._breakers[model]
        try:
            async with aclosing(provider.stream(request, model)) as chunks:
                async for chunk in chunks:
                    yield chunk
        except BackendError as error:
            breaker.failed(error)
            raise
        breaker.succeeded()

    async def ask(self, request: ChatRequest, model: str) -> Answer:
        """One whole answer, outside the log: for the judge."""
        answer, _ = await collect(self.stream(request, model))
        return answer

    async def connect(self) -> Provider:
        if not self._settings.gemini_api_key:
            raise BackendError(Fault.SETUP, self.unavailable() or "")
        if self._provider is None:
            # The SDK takes most of a second to import, which no other request should wait for.
            gemini = await asyncio.to_thread(importlib.import_module, "greenroute.providers.gemini")
            self._provider = self._provider or gemini.GeminiProvider(self._settings)
        return self._provider

    async def read_budget(self) -> None:
        """Learn whether today's budget is spent, by this process or any other."""
        budget = self._settings.daily_cloud_budget
        if budget is None:
            return
        with suppress(StoreError):  # spending reports it
            if await asyncio.to_thread(self._store.cloud_calls_today) >= budget:
                self._budget_spent_on = _today()

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()

    async def _spend_budget(self) -> None:
        budget = self._settings.daily_cloud_budget
        if budget is None:
            return
        try:
            granted = await asyncio.to_thread(self._store.spend_cloud_call, budget)
        except StoreError as error:
            message = f"The cloud budget can't be counted, so nothing is spent. {error}"
            raise BackendError(Fault.REJECTED, message) from error
        await self.read_budget()
        if not granted:
            raise BackendError(Fault.QUOTA, self._budget_message())

    def _budget_message(self) -> str:
        return (
            f"Today's budget of {self._settings.daily_cloud_budget} cloud calls is spent: "
            "wait for midnight UTC or raise GREENROUTE_DAILY_CLOUD_BUDGET."
        )


def _today() -> date:
    return datetime.now(UTC).date()
