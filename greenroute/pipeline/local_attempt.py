"""One go at the local model: queueing, holding the draft, and stopping when it has gone wrong."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from time import monotonic

from greenroute.chat import ChatRequest, Side
from greenroute.errors import BackendError, Fault
from greenroute.pipeline.events import Attempt, Ending, Event, Started
from greenroute.pipeline.planning import Plan, Planner
from greenroute.providers.answers import AnswerBuilder
from greenroute.providers.protocol import Text
from greenroute.quality.check import check_answer, gone_wrong
from greenroute.quality.types import AnswerCheck

_TOKENS_BETWEEN_LOOKS = 32
_SECONDS_BETWEEN_QUEUE_LOOKS = 0.5
# A model that has been quiet for this long when the hold ends is not committed to.
_SILENT_SECONDS = 3.0


class LocalAttempt:
    """After `run`, a verdict that failed while `replaceable` asks for the cloud."""

    def __init__(
        self,
        planner: Planner,
        request: ChatRequest,
        plan: Plan,
        emit: Callable[[Event], None],
        *,
        replaceable: bool,
        can_retract: bool,
    ) -> None:
        self._planner = planner
        self._request = request
        self._plan = plan
        self._emit = emit
        self._holding = replaceable and not can_retract and planner.settings.answer_check
        self._timer: asyncio.TimerHandle | None = None
        self._interrupt = asyncio.timeout(None)
        self._next_look = _TOKENS_BETWEEN_LOOKS
        self._ticket = planner.local.queue.join()
        self._power_mark = planner.local.meter.begin()
        self._busy_seconds = self._heard_at = 0.0
        self._fell_silent = False
        self.built = AnswerBuilder()
        self.replaceable = replaceable
        self.shown = False
        self.verdict: AnswerCheck | None = None
        # The wait that was still expected when this attempt left the queue for the cloud.
        self.gave_up_wait: float | None = None

    async def run(self) -> None:
        local = self._planner.local
        if self.replaceable and self._ticket.began is None:
            self._call_later(_SECONDS_BETWEEN_QUEUE_LOOKS, self._look_at_queue, 1)
        try:
            with suppress(TimeoutError):
                async with self._interrupt:
                    await self._read()
            if self._fell_silent and not self.built.end:
                raise BackendError(Fault.STALLED, f"{self._plan.model.name} stalled.")
        except BackendError as error:
            local.failed(error)
            raise
        finally:
            self._stop_timer()
            self._busy_seconds = self._ticket.busy_seconds
            local.queue.leave(self._ticket, answered=bool(self.built.pieces))
        if self.built.end:
            local.breaker.succeeded()
            self.verdict = self._check()

    def show(self) -> None:
        """Send all the text there is so far."""
        self._emit(Started(Side.LOCAL, self._plan.model.name))
        if text := "".join(self.built.pieces):
            self._emit(Text(text, tuple(self.built.tokens), tuple(self.built.logprobs)))
        self.shown = True

    def record(self, ending: Ending, error: str | None = None) -> Attempt:
        end = self.built.end
        seconds = self._busy_seconds if not end or end.busy_seconds is None else end.busy_seconds
        spent, measured = self._planner.local.charge(seconds, self._power_mark)
        tokens = (end.input_tokens, end.output_tokens) if end else (0, len(self.built.tokens))
        name = self._plan.model.name
        return Attempt(Side.LOCAL, name, ending, seconds, spent, measured, *tokens, error)

    async def _read(self) -> None:
        provider = self._planner.local.engine.provider
        async with aclosing(provider.stream(self._request, self._plan.model.name)) as chunks:
            async for chunk in chunks:
                # Looking only when more text comes spares an answer that has already ended.
                if isinstance(chunk, Text) and self._has_gone_wrong():
                    return
                self.built.add(chunk)
                self._heard_at = monotonic()
                if isinstance(chunk, Text):
                    if self.shown:
                        self._emit(chunk)
                    elif len(self.built.pieces) == 1:
                        self._begin_text()

    def _begin_text(self) -> None:
        self._ticket.begin()
        self._stop_timer()
        if self._holding:
            self._call_later(self._planner.settings.hold_seconds, self._end_hold)
        else:
            self.show()

    def _has_gone_wrong(self) -> bool:
        count = len(self.built.tokens) or len(self.built.pieces)
        if count < self._next_look or not self._planner.settings.answer_check:
            return False
        # Looks grow rarer as the answer grows, so that their total cost stays linear.
        self._next_look = count + max(_TOKENS_BETWEEN_LOOKS, count // 8)
        verdict = gone_wrong(self._request, self._plan.signals, self.built.answer())
        # With nothing to replace it, an answer is cut short only if it would never end.
        if verdict and (self.replaceable or "looping" in verdict.rules):
            self.verdict = verdict
        return self.verdict is not None

    def _end_hold(self) -> None:
        verdict = self._check()
        self._fell_silent = monotonic() - self._heard_at > _SILENT_SECONDS
        if self._fell_silent or (verdict and not verdict.passed):
            self.verdict = verdict
            self._interrupt.reschedule(0)
        else:
            self.replaceable = False
            self.show()

    def _look_at_queue(self, looks: int) -> None:
        if self._ticket.began is not None:
            return
        wait = self._planner.local.queue.expected_wait(self._ticket)
        waited = looks * _SECONDS_BETWEEN_QUEUE_LOOKS
        too_long = waited + wait > self._planner.settings.max_wait_seconds
        if too_long and self._planner.can_escalate(self._plan):
            self.gave_up_wait = wait
            self._interrupt.reschedule(0)
        else:
            self._call_later(_SECONDS_BETWEEN_QUEUE_LOOKS, self._look_at_queue, looks + 1)

    def _check(self) -> AnswerCheck | None:
        if not self._planner.settings.answer_check:
            return None
        profile = self._planner.tuner.profile(self._plan.model)
        return check_answer(self._request, self._plan.signals, self.built.answer(), profile)

    def _call_later(self, seconds: float, callback: Callable[..., None], *args: object) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, callback, *args)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
