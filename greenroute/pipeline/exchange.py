"""One request's attempts, in order, until an answer stands or both sides have failed."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from datetime import UTC, datetime
from time import monotonic

from msgspec import structs

from greenroute.chat import Answer, ChatRequest, Finish, Side
from greenroute.errors import BackendError, Fault, KeptPrivate, NoAnswer
from greenroute.footprint.accounting import CLOUD_CALL, NOTHING
from greenroute.pipeline.caveats import cloud_caveats, local_caveats
from greenroute.pipeline.events import (
    Attempt,
    Caller,
    Decided,
    Discarded,
    Ending,
    Event,
    Outcome,
    Started,
)
from greenroute.pipeline.local_attempt import LocalAttempt
from greenroute.pipeline.planning import Plan, Planner, queue_reason
from greenroute.providers.answers import AnswerBuilder
from greenroute.providers.protocol import Text
from greenroute.quality.types import AnswerCheck
from greenroute.store.ids import new_request_id


class Exchange:
    def __init__(
        self,
        planner: Planner,
        request: ChatRequest,
        caller: Caller,
        plan: Plan,
        emit: Callable[[Event], None],
    ) -> None:
        self._planner = planner
        self._request = request
        self._caller = caller
        self._plan = plan
        self._emit = emit
        self._created_at = datetime.now(UTC)
        self._began = monotonic()
        self._id = new_request_id()
        self._attempts: list[Attempt] = []
        self._causes: dict[Side, str] = {}
        self._notices = [plan.notice] if plan.notice else []
        self._verdict: AnswerCheck | None = None
        self._draft: str | None = None
        self._served: tuple[Side | None, str, Answer] = (None, "", Answer())
        self._cloud_finish: Finish | None = None
        self._error: str | None = None

    async def run(self) -> None:
        """Raises `NoAnswer` if neither side could answer. `outcome` is valid however it ends."""
        self._emit(Decided(self._id, self._plan.decision))
        local_first = self._plan.decision.route is Side.LOCAL
        if await (self._local_then_cloud() if local_first else self._cloud_then_local()):
            return
        causes = self._causes
        self._notices.clear()
        self._error = (
            f"No model could answer. Local: {causes[Side.LOCAL]} Cloud: {causes[Side.CLOUD]}"
        )
        raise (KeptPrivate if self._plan.private else NoAnswer)(self._error)

    def outcome(self) -> Outcome:
        side, model, answer = self._served
        return Outcome(
            id=self._id,
            created_at=self._created_at,
            caller=self._caller,
            signals=self._plan.signals,
            decision=self._plan.decision,
            scorers=self._plan.scorers,
            local_model=self._plan.model.name,
            served_by=side,
            model=model,
            answer=answer,
            draft=self._draft,
            answer_check=self._verdict,
            attempts=tuple(self._attempts),
            notice=" ".join(self._notices) or None,
            error=self._error,
            seconds=monotonic() - self._began,
            spent=sum((attempt.spent for attempt in self._attempts), NOTHING),
            baseline=CLOUD_CALL if side else NOTHING,
        )

    async def _cloud_then_local(self) -> bool:
        if await self._ask_cloud():
            return True
        self._notices = [f"The local model answered instead. {self._causes[Side.CLOUD]}"]
        if not await self._ask_local(replaceable=False) and self._cloud_finish in _WHY_EMPTY:
            # Not an outage, so the client gets the finish reason rather than an error to retry.
            model, why = self._plan.cloud_model, self._causes[Side.CLOUD]
            self._notices = [f"{why} {self._causes[Side.LOCAL]}"]
            self._emit(Started(Side.CLOUD, model))
            self._emit(Text(why))
            self._served = (Side.CLOUD, model, Answer(why, self._cloud_finish))
        return self._served[0] is not None

    async def _local_then_cloud(self) -> bool:
        attempt = await self._ask_local(replaceable=self._planner.can_escalate(self._plan))
        if self._served[0]:
            return True
        if await self._ask_cloud():
            if attempt is None:
                self._notices.insert(0, "The cloud answered instead.")
            return True
        if attempt is None:
            return False
        # The local answer was only doubted or queued, so it is still better than none.
        self._draft = None
        self._notices = [f"The cloud could not take over. {self._causes[Side.CLOUD]}"]
        if attempt.built.end:
            self._attempts[0] = structs.replace(self._attempts[0], ending=Ending.DELIVERED)
            self._deliver_local(attempt)
        else:
            await self._ask_local(replaceable=False)
        return self._served[0] is not None

    async def _ask_local(self, *, replaceable: bool) -> LocalAttempt | None:
        """Returns the attempt unless it failed. It has been delivered unless it is replaceable."""
        plan = self._plan
        cause = plan.local_barred or self._planner.local.unavailable(plan.model, last_resort=True)
        if cause:
            self._causes[Side.LOCAL] = cause
            return None
        attempt = LocalAttempt(
            self._planner,
            self._request,
            plan,
            self._emit,
            replaceable=replaceable,
            can_retract=self._caller.can_retract,
        )
        try:
            await attempt.run()
            answer = attempt.built.answer()
            if attempt.built.end and _is_empty(answer):
                self._verdict = attempt.verdict
                raise BackendError(Fault.REJECTED, f"{plan.model.name} gave an empty answer.")
        except BackendError as error:
            self._attempts.append(attempt.record(Ending.FAILED, str(error)))
            self._causes[Side.LOCAL] = str(error)
            self._discard(attempt, f"The local model failed. {error}")
            return None
        except asyncio.CancelledError:
            self._attempts.append(attempt.record(Ending.CANCELLED))
            if attempt.shown:
                self._served = (Side.LOCAL, plan.model.name, attempt.built.answer())
            raise
        self._settle_local(attempt)
        return attempt

    def _settle_local(self, attempt: LocalAttempt) -> None:
        if attempt.gave_up_wait is not None and not attempt.built.end:
            reason = queue_reason(attempt.gave_up_wait)
            self._plan.override(Side.CLOUD, "queue", reason)
            self._discard(attempt, reason)
            return
        verdict = self._verdict = attempt.verdict
        if verdict and not verdict.passed and attempt.replaceable:
            self._attempts.append(attempt.record(Ending.DOUBTED))
            reason = f"The cloud was asked to replace the local answer. {verdict.reasons[0]}"
            self._discard(attempt, reason)
        else:
            self._attempts.append(attempt.record(Ending.DELIVERED))
            self._deliver_local(attempt)

    def _deliver_local(self, attempt: LocalAttempt) -> None:
        if not attempt.shown:
            attempt.show()
        answer = attempt.built.answer()
        if answer.finish is None:  # stopped early because it would never have ended
            answer = structs.replace(answer, finish="length")
        self._notices += local_caveats(self._request, answer, attempt.verdict)
        self._served = (Side.LOCAL, self._plan.model.name, answer)

    def _discard(self, attempt: LocalAttempt, reason: str) -> None:
        self._draft = "".join(attempt.built.pieces) or None
        self._notices = [reason]
        if attempt.shown:
            attempt.shown = False
            self._emit(Discarded(reason))

    async def _ask_cloud(self) -> bool:
        model = self._plan.cloud_model
        cause = self._plan.cloud_barred or self._planner.cloud.unavailable(model, last_resort=True)
        if cause:
            self._causes[Side.CLOUD] = cause
            return False
        built, began = AnswerBuilder(), monotonic()
        try:
            await self._read_cloud(built)
        except BackendError as error:
            # A call that was turned away ran no model; one that stalled may well have.
            ran = bool(built.pieces or built.end) or error.fault is Fault.STALLED
            self._record_cloud(built, began, Ending.FAILED, charged=ran, error=str(error))
            self._causes[Side.CLOUD] = str(error)
            if built.pieces:
                self._emit(Discarded(f"The cloud failed. {error}"))
            return False
        except asyncio.CancelledError:
            self._record_cloud(built, began, Ending.CANCELLED)
            self._served = (Side.CLOUD, model, built.answer())
            raise
        self._record_cloud(built, began, Ending.DELIVERED)
        answer = built.answer()
        self._notices += cloud_caveats(self._request, self._caller, answer)
        self._served = (Side.CLOUD, self._attempts[-1].model, answer)
        return True

    async def _read_cloud(self, built: AnswerBuilder) -> None:
        model = self._plan.cloud_model
        async with aclosing(self._planner.cloud.stream(self._request, model)) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Text):
                    if not built.pieces:
                        self._emit(Started(Side.CLOUD, model))
                    self._emit(chunk)
                built.add(chunk)
        answer = built.answer()
        self._cloud_finish = answer.finish
        if _is_empty(answer):
            why = _WHY_EMPTY.get(answer.finish or "", "gave an empty answer")
            raise BackendError(Fault.REJECTED, f"{model} {why}.")
        if not built.pieces:
            self._emit(Started(Side.CLOUD, model))

    def _record_cloud(
        self,
        built: AnswerBuilder,
        began: float,
        ending: Ending,
        *,
        charged: bool = True,
        error: str | None = None,
    ) -> None:
        end = built.end
        self._attempts.append(
            Attempt(
                side=Side.CLOUD,
                model=end.model if end else self._plan.cloud_model,
                ending=ending,
                seconds=monotonic() - began,
                spent=CLOUD_CALL if charged else NOTHING,
                input_tokens=end.input_tokens if end else 0,
                output_tokens=end.output_tokens if end else 0,
                error=error,
            )
        )


_WHY_EMPTY = {
    "content_filter": "blocked the request with its content filter",
    "length": "used up the token limit before answering: raise the limit",
}


def _is_empty(answer: Answer) -> bool:
    return not (answer.text.strip() or answer.tool_calls or answer.images)
