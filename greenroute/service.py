"""The running product: its long-lived parts, wired together behind the calls that views make."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from greenroute.chat import ChatRequest
from greenroute.errors import StoreError
from greenroute.footprint.power import PowerMeter
from greenroute.pipeline.cloud import Cloud
from greenroute.pipeline.events import Caller, Event, Outcome
from greenroute.pipeline.exchange import Exchange
from greenroute.pipeline.local import Local
from greenroute.pipeline.planning import Plan, Planner
from greenroute.pipeline.stream import EventStream
from greenroute.privacy.gate import Gate
from greenroute.privacy.masking import masked
from greenroute.providers.engine import LocalEngine
from greenroute.routing.scorers import RULES, load_learned
from greenroute.routing.types import LocalModel
from greenroute.settings import Settings
from greenroute.store import Store
from greenroute.tuning.tuner import Tuner

log = logging.getLogger("greenroute")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.gate = Gate(settings)
        self.store = Store(settings)
        self.meter = PowerMeter(settings)
        self.local = LocalEngine(settings, log.info)
        self.cloud = Cloud(settings, self.gate, self.store)
        learned, self.scorer_problem = load_learned(settings.home)
        self.scorers = {scorer.name: scorer for scorer in (RULES, learned)}
        self.tuner = Tuner(self.store, settings, self.scorers, self.local.find)
        self.observers: list[Callable[[Outcome], None]] = []
        self._local_side = Local(settings, self.local, self.meter)
        self._planner = Planner(
            settings, self._local_side, self.cloud, self.gate, self.tuner, self.scorers
        )
        self._streaming: set[asyncio.Task[Outcome]] = set()

    @property
    def model(self) -> LocalModel:
        """The model that decisions and limits are for, also while the engine is away."""
        return self._local_side.model

    async def plan(self, request: ChatRequest, caller: Caller) -> Plan:
        """Where the request would go now. Calls no model."""
        return await self._planner.plan(request, caller)

    async def complete(self, request: ChatRequest, caller: Caller) -> Outcome:
        return await self._answer(request, caller, lambda _event: None)

    def run(self, request: ChatRequest, caller: Caller) -> AsyncGenerator[Event, None]:
        """The request's events. Closing the generator stops the generation."""
        stream = EventStream()
        return stream.read(lambda: self._answer(request, caller, stream.emit), self._streaming)

    def health(self) -> dict[str, Any]:
        engine = self.local.status
        local_problem = self._local_side.unavailable(self.model)
        cloud_problem = self.cloud.unavailable()
        progress = {"done_bytes": engine.done_bytes, "total_bytes": engine.total_bytes}
        return {
            "status": "degraded" if local_problem or self.store.problem else "ok",
            "local": {
                "usable": local_problem is None,
                "model": self.local.model and self.local.model.name,
                "state": engine.state,
                "detail": local_problem or engine.detail,
                "progress": progress if engine.total_bytes else None,
                "may_set_up": self.settings.setup,
                "queued": len(self._local_side.queue),
            },
            "cloud": {
                "usable": cloud_problem is None,
                "model": self.settings.cloud_model,
                "detail": cloud_problem or f"Gemini answers with {self.settings.cloud_model}.",
            },
            "store": {"ok": self.store.problem is None, "detail": self.store.problem},
            "notices": [problem for problem in (self.scorer_problem,) if problem],
        }

    async def drain(self) -> None:
        """Stop the streams that are still running, and let each log what it spent."""
        for task in self._streaming:
            task.cancel()
        await asyncio.gather(*self._streaming, return_exceptions=True)

    async def _answer(
        self, request: ChatRequest, caller: Caller, emit: Callable[[Event], None]
    ) -> Outcome:
        if self.store.behind:  # better a slower answer than a gap in the log
            with suppress(StoreError):
                await asyncio.to_thread(self.store.flush)
        tool_loops = self._planner.tool_loops
        request = tool_loops.with_signatures(request)
        plan = await self._planner.plan(request, caller)
        exchange = Exchange(self._planner, request, caller, plan, emit)
        try:
            await exchange.run()
        finally:
            outcome = exchange.outcome()
            if caller.logged:
                self.store.log(*masked(self.gate, outcome, request.messages, plan.secrets))
                for observe in self.observers:
                    observe(outcome)
        if outcome.served_by and outcome.answer.tool_calls:
            tool_loops.remember(request.prompt, outcome.answer.tool_calls, outcome.served_by)
        return outcome


@asynccontextmanager
async def open_service(settings: Settings, *, wait: bool = False) -> AsyncIterator[Service]:
    """Start everything, and stop it in reverse. `wait` also waits for the local model's set-up."""
    settings.make_home()
    service = Service(settings)
    if service.scorer_problem:
        log.warning(service.scorer_problem)
    async with AsyncExitStack() as stack:
        await asyncio.to_thread(service.store.open)
        stack.push_async_callback(asyncio.to_thread, service.store.close)
        stack.push_async_callback(service.tuner.close)
        await service.tuner.start()
        stack.callback(service.meter.close)
        service.meter.start()
        stack.push_async_callback(service.cloud.close)
        await service.cloud.read_budget()
        stack.push_async_callback(service.local.close)
        await service.local.start()
        stack.push_async_callback(service.drain)
        if wait:
            await service.local.ready()
        yield service
