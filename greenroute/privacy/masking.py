"""The copy of an exchange that may be stored."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from greenroute.chat import Message, ToolCall
from greenroute.pipeline.events import Outcome
from greenroute.privacy.gate import Gate, Secret

Mask = Callable[[str], str]


def masked(
    gate: Gate, outcome: Outcome, messages: tuple[Message, ...], secrets: tuple[Secret, ...]
) -> tuple[Outcome, tuple[Message, ...]]:
    """`secrets` are those that the gate found in the request; an answer may hold others."""

    def mask(text: str) -> str:
        return gate.mask(text, secrets)

    answer, check = outcome.answer, outcome.answer_check
    text, draft = mask(answer.text), outcome.draft and mask(outcome.draft)
    if not (secrets or answer.tool_calls) and text is answer.text and draft is outcome.draft:
        return outcome, messages
    # The tokens spell the text out, and a reason or an error may quote it.
    calls = _calls(answer.tool_calls, mask)
    outcome = structs.replace(
        outcome,
        answer=structs.replace(answer, text=text, tool_calls=calls, tokens=(), logprobs=()),
        draft=draft,
        answer_check=check and structs.replace(check, reasons=tuple(map(mask, check.reasons))),
        notice=outcome.notice and mask(outcome.notice),
        error=outcome.error and mask(outcome.error),
        attempts=tuple(
            structs.replace(a, error=a.error and mask(a.error)) for a in outcome.attempts
        ),
    )
    return outcome, tuple(
        structs.replace(m, text=mask(m.text), tool_calls=_calls(m.tool_calls, mask))
        for m in messages
    )


def _calls(calls: tuple[ToolCall, ...], mask: Mask) -> tuple[ToolCall, ...]:
    return tuple(structs.replace(c, arguments=_json(c.arguments, mask)) for c in calls)


def _json(value: Any, mask: Mask, key: str = "") -> Any:
    if isinstance(value, dict):
        return {mask(name): _json(item, mask, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_json(item, mask, key) for item in value]
    # The key is what marks a value as a password.
    label = f'{key}: "'
    text = f'{label}{value}"'
    hidden = mask(text)
    return value if hidden == text else hidden.removeprefix(label).removesuffix('"')
