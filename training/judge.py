"""A cloud model that scores answers from 1 to 5, at a pace and within a budget."""

import re
from asyncio import sleep
from importlib.resources import files
from time import monotonic
from typing import TYPE_CHECKING

import msgspec

from greenroute.chat import ChatRequest
from greenroute.errors import BackendError, Fault, GreenRouteError, KeptPrivate

if TYPE_CHECKING:
    from greenroute.service import Service

_TRIES = 3
# A longer delay means a daily quota, which is better met by running again tomorrow.
_LONGEST_WAIT = 120.0
_SCORE = re.compile(r"\bscore\W{1,8}([1-5])(?!\d|[.,]\d)", re.IGNORECASE)


class JudgeStopped(GreenRouteError):
    """No more can be judged for now: the budget or the quota is spent, or the cloud is down."""


class NotScored(GreenRouteError):
    """This one answer got no score, and the next one may."""


class Judge:
    def __init__(self, service: "Service", budget: int, per_minute: float) -> None:
        """`budget` is the most cloud calls to make, repeated ones included."""
        if problem := service.cloud.unavailable():
            raise JudgeStopped(f"The judge needs the cloud. {problem}")
        self.calls = 0
        self._service = service
        self._budget = budget
        self._interval = 60 / per_minute
        self._next_call = 0.0
        prompt = files("greenroute.training") / "data" / "judge-prompt.txt"
        self._instructions = prompt.read_text(encoding="utf-8")

    async def score(self, prompt: str, answer: str, reference: str | None) -> int:
        case = {"request": prompt, "reference": reference, "answer": answer}
        text = f"{self._instructions}\n{msgspec.json.encode(case).decode()}"
        return read_score(await self._ask(ChatRequest.of(text)))

    async def score_request(self, request: ChatRequest, answer: str, reference: str | None) -> int:
        """Score the answer to a whole conversation. With no reference, the judge writes one."""
        # The gate sees the texts as they were written. Quoting them as JSON could hide a secret.
        texts = (*(message.text for message in request.messages), answer, reference or "")
        if any(self._service.gate.mask(text) != text for text in texts):
            raise NotScored("It holds private text.")
        if reference is None:
            self._require_calls(2)
            reference = await self._ask(request)
        return await self.score(_transcript(request), answer, reference)

    def _require_calls(self, count: int) -> None:
        if self.calls + count > self._budget:
            raise JudgeStopped(f"The judge's budget of {self._budget} cloud calls is spent.")

    async def _ask(self, request: ChatRequest) -> str:
        tries = 0
        while True:
            self._require_calls(1)
            await sleep(max(0.0, self._next_call - monotonic()))
            self._next_call = monotonic() + self._interval
            self.calls += 1
            tries += 1
            try:
                answer = await self._service.cloud.ask(request, self._service.settings.judge_model)
                return answer.text
            except KeptPrivate as error:
                self.calls -= 1
                raise NotScored("It holds private text.") from error
            except BackendError as error:
                if error.fault is Fault.REJECTED:
                    raise NotScored(str(error)) from error
                wait = error.retry_after or 0.0
                if tries == _TRIES or error.fault is Fault.SETUP or wait > _LONGEST_WAIT:
                    raise JudgeStopped(f"The judge stopped: {error}") from error
                self._next_call = max(self._next_call, monotonic() + wait)


def read_score(reply: str) -> int:
    """The last score stated, since the reasoning before it may quote one from the answer."""
    scores = _SCORE.findall(reply) or re.findall(r"^\s*([1-5])\s*$", reply)
    if not scores:
        raise NotScored("The judge's reply held no score from 1 to 5.")
    return int(scores[-1])


def _transcript(request: ChatRequest) -> str:
    if len(request.messages) == 1:
        return request.prompt
    return "\n\n".join(f"{message.role}: {message.text}" for message in request.messages)
