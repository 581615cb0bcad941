"""A turn of the web chat: built from the pipeline's events, shown, and masked for saving."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from greenroute.chat import Finish, Image, Side
from greenroute.pipeline.events import Discarded, Done, Event, Outcome, Started
from greenroute.providers.protocol import Text
from greenroute.store.records import Turn
from greenroute.web.history import Id, Mode, Question

_TITLE_CHARACTERS = 60
# The fields of a turn's details that can quote a prompt or an answer.
_FREE_TEXT = {"replaced", "error", "notice", "reason", "reasons"}


class Ask(Question, frozen=True, kw_only=True):
    conversation_id: Id
    turn_id: Id
    # The turn already has an answer, which is to stand unless this one is finished.
    replaces: bool = False
    # The local answer that the user is asking the cloud to better.
    draft: str | None = None


class Details(Struct, kw_only=True, omit_defaults=True):
    """What the page shows with a turn, beyond its prompt and answer."""

    mode: Mode
    side: Side | None = None
    model: str | None = None
    finish: Finish | None = None
    report: dict[str, Any] | None = None
    # Why the draft was replaced.
    replaced: str | None = None
    error: str | None = None
    stopped: bool = False
    # See PastTurn.shared.
    shared: bool = False
    # How many of the oldest turns were left out to fit the local model.
    forgotten: int = 0


class TurnRecorder:
    """Follows one request's events. `turn` is valid however the request ends."""

    def __init__(self, ask: Ask, holds_secret: bool, forgotten: int) -> None:
        self._ask = ask
        # An answer may quote whatever its model read, so it is as private as that was.
        self.local_only = ask.mode == "local" or (
            ask.mode == "auto" and (ask.private_history or holds_secret)
        )
        self.outcome: Outcome | None = None
        self._pieces: list[str] = []
        self._draft: str | None = None
        self._details = Details(mode=ask.mode, stopped=True, forgotten=forgotten)

    @property
    def images(self) -> tuple[Image, ...]:
        return self.outcome.answer.images if self.outcome else ()

    def add(self, event: Event) -> None:
        details = self._details
        match event:
            case Started(side, model):
                details.side, details.model = side, model
            case Text(text):
                self._pieces.append(text)
            case Discarded(reason):
                if self._pieces and details.side is Side.LOCAL:
                    self._draft, details.replaced = "".join(self._pieces), reason
                self._pieces.clear()
            case Done(outcome):
                self._finish(outcome)

    def fail(self, error: Exception) -> None:
        self._details.error, self._details.stopped = str(error), False

    def turn(self) -> Turn:
        return Turn(
            id=self._ask.turn_id,
            prompt=self._ask.prompt,
            answer="".join(self._pieces),
            draft=self._draft,
            request_id=self.outcome.id if self.outcome else None,
            local_only=self.local_only,
            details=msgspec.to_builtins(self._details),
        )

    def _finish(self, outcome: Outcome) -> None:
        ask, details = self._ask, self._details
        self.outcome = outcome
        self._pieces = [outcome.answer.text]
        details.stopped = False
        details.finish = outcome.answer.finish
        details.report = outcome.report()
        self._draft = outcome.draft
        if outcome.served_by is Side.CLOUD:
            details.shared = ask.private_turns == "send"
            if ask.draft:
                self._draft, details.replaced = ask.draft, "You asked the cloud instead."


def shown(turn: Turn, images: tuple[Image, ...] = ()) -> dict[str, Any]:
    """A turn as the page holds it. New images come with it; saved ones are fetched by their id."""
    inline = [f"data:{image.mime_type};base64,{b64encode(image.data).decode()}" for image in images]
    return {
        **turn.details,
        "id": turn.id,
        "prompt": turn.prompt,
        "answer": turn.answer,
        "draft": turn.draft,
        "local_only": turn.local_only,
        "rating": turn.rating,
        "images": inline or turn.image_ids,
    }


def masked(turn: Turn, mask: Callable[[str], str]) -> Turn:
    def visit(value: Any, free_text: bool = False) -> Any:
        if isinstance(value, dict):
            return {key: visit(item, key in _FREE_TEXT) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [visit(item, free_text) for item in value]
        return mask(value) if free_text and isinstance(value, str) else value

    return msgspec.structs.replace(
        turn,
        prompt=mask(turn.prompt),
        answer=mask(turn.answer),
        draft=turn.draft and mask(turn.draft),
        details=visit(turn.details),
    )


def title_for(prompt: str) -> str:
    """Give it a masked prompt: a secret that was cut in two would no longer be recognised."""
    text = " ".join(prompt.split())
    if len(text) <= _TITLE_CHARACTERS:
        return text or "New chat"
    start = text[:_TITLE_CHARACTERS]
    return (start.rpartition(" ")[0] or start) + "…"
