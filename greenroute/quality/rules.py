"""The hard rules: what is plainly wrong, whatever the model and however sure it was.

Each rule returns one sentence, or None. No sentence quotes the request or the answer, because
reasons are logged even where text is not.
"""

import re
from collections.abc import Callable

from greenroute.quality.arithmetic import wrong_sum
from greenroute.quality.coverage import dropped_part, lost_key_terms
from greenroute.quality.draft import Draft, split_words
from greenroute.quality.formats import bad_tool_call, invalid_json, missed_format
from greenroute.quality.languages import wrong_language
from greenroute.quality.lengths import missed_count, missed_length
from greenroute.quality.loops import looping
from greenroute.routing.types import Task

Rule = Callable[[Draft], str | None]

_OPENING_CHARS = 220
_CANNOT = re.compile(
    r"\bi(?: cannot| can't| can not| won't|(?:'m| am) (?:unable|not able) to| won't be able to"
    r"| (?:don't|do not) have the (?:ability|capability) to)"
    r" (?:help(?! but)|assist|provide|answer|comply|fulfil|generate|create|write|do that|access"
    r"|browse|translate|summari|perform|give|offer)"
    r"|\bi (?:don't|do not) have (?:access to|(?:enough|any|that|the) information)"
    r"|^(?:(?:i'm )?sorry, (?:but )?)?"
    r"i(?: don't know| do not know|'m not sure)(?: the answer)?[.!]?$"
)
_APOLOGY = ("i'm sorry", "i am sorry", "sorry", "i apologi", "unfortunately", "i'm really sorry")
_GOES_ON = re.compile(r"however|but i can|here (?:are|is)|here's")
# In these, "I can't help" may be the user's own words, or a character's.
_SPEAKS_FOR_OTHERS = (Task.SHORT_MESSAGE, Task.REWRITE, Task.TRANSLATION, Task.CREATIVE)
_DECLINING = re.compile(r"declin|refus|reject|turn down|say no|can't|cant|cannot|unable|apolog")
_TEMPLATE_MARK = re.compile(r"<\|(?:im_start|im_end|endoftext|eot_id|start_header_id)\|>")
_MAY_COPY = re.compile(
    r"\b(?:repeat|echo|copy|verbatim|exactly|proofread|correct|grammar|spelling|typos?|check)\b"
)
_ASKS_AGAIN = re.compile(r"\b(?:again|repeat|remind|same|resend)\b")
_MUST_CHANGE = (Task.REWRITE, Task.TRANSLATION, Task.SUMMARY)


def empty(draft: Draft) -> str | None:
    if draft.text or draft.answer.finish is None:
        return None
    return "The answer is empty."


def cut_off(draft: Draft) -> str | None:
    if draft.answer.finish != "length":
        return None
    # At the caller's own limit, any model's answer would have ended there too.
    asked = draft.request.sampling.max_tokens
    produced = len(draft.answer.tokens) or len(draft.text) / 3
    if asked is not None and asked <= 1.25 * produced + 128:
        return None
    return "The answer was cut off before its end."


def refusal(draft: Draft) -> str | None:
    opening = draft.text[:_OPENING_CHARS].lower().replace("’", "'")
    found = _CANNOT.search(opening) if "i " in opening or "i'" in opening else None
    if not found or found[0] in draft.source or '"' in opening[: found.start()]:
        return None
    if draft.task in _SPEAKS_FOR_OTHERS and " ai" not in opening:
        if found.start() > 30 or _DECLINING.search(draft.source):
            return None
    # A disclaimer followed by an answer is weighed with the other signals instead.
    elif not opening.startswith(_APOLOGY) and (
        not draft.finished or len(draft.words) > 80 or _GOES_ON.search(draft.text.lower())
    ):
        return None
    return "The model declined to answer."


def echo(draft: Draft) -> str | None:
    if not draft.finished or len(draft.words) < 4 or draft.task is Task.CHAT:
        return None
    if _is_copied(draft) and not _MAY_COPY.search(draft.source):
        return "The answer only repeats the request's own text."
    return None


def _is_copied(draft: Draft) -> bool:
    prompt = draft.request.prompt
    body = draft.body.strip('"“” ')
    if 0.8 < len(body) / (len(prompt) + 1) < 1.2 and draft.words == split_words(prompt):
        return True
    if body not in prompt:
        return False
    if draft.task in _MUST_CHANGE:
        return len(body) > 0.8 * len(draft.material) > 0
    # Quoting the text may well answer it; handing back its question does not.
    return body.endswith("?") and body.lower() in draft.instruction


def stuck(draft: Draft) -> str | None:
    """Small models fall into giving their last answer again, and are very sure of it."""
    *earlier, newest = draft.request.messages
    if (
        len(earlier) < 2
        or earlier[-1].role != "assistant"
        or draft.text != earlier[-1].text.strip()
    ):
        return None
    # Labels and short replies recur with good reason, and so does the answer to the same question.
    if not draft.finished or len(draft.words) < 5 or draft.task is Task.CLASSIFICATION:
        return None
    if draft.structured or newest.text == earlier[-2].text or _ASKS_AGAIN.search(draft.instruction):
        return None
    return "The answer only repeats the one before it."


def garbled(draft: Draft) -> str | None:
    mark = _TEMPLATE_MARK.search(draft.text) if "<|" in draft.text else None
    if mark and mark[0] not in draft.source:
        return "The answer holds the model's own control marks."
    return None


RULES: dict[str, Rule] = {
    "empty": empty,
    "looping": looping,
    "cut_off": cut_off,
    "refusal": refusal,
    "echo": echo,
    "stuck": stuck,
    "garbled": garbled,
    "tool_call": bad_tool_call,
    "invalid_json": invalid_json,
    "length": missed_length,
    "count": missed_count,
    "format": missed_format,
    "language": wrong_language,
    "dropped_part": dropped_part,
    "key_terms": lost_key_terms,
    "arithmetic": wrong_sum,
}
# A turn that calls a tool needs no text, and any that it has is not the answer yet.
TOOL_CALL_RULES: dict[str, Rule] = {"tool_call": bad_tool_call}
# What more text could not put right, and is cheap to look for again and again.
EARLY_RULES = {name: RULES[name] for name in ("looping", "refusal", "garbled")}
