"""A requested length or number of items, missed.

People rarely mind a word or two, and one hard rule that fires wrongly costs a cloud call, so
every doubt about what was meant goes to the answer.
"""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from greenroute.quality.draft import Draft
from greenroute.routing.text import NUMBER_WORDS
from greenroute.routing.types import Task

_NUMBER = rf"(?:\d{{1,2}},\d{{3}}|\d{{1,5}}|a single|{'|'.join(NUMBER_WORDS)})"
_AT_MOST = (
    r"at most|no more than|not more than|no longer than|not exceed|less than|fewer than|under"
    r"|within|up to|max(?:imum)?(?: of)?|limit(?:ed)?(?: \w+){0,2} to"
)
_AT_LEAST = r"at least|no less than|no fewer than|more than|over|min(?:imum)?(?: of)?"
_AMOUNT = (
    rf"(?:(?P<most>{_AT_MOST}) |(?P<least>{_AT_LEAST}) |(?P<exact>exactly|only|just) )?"
    rf"(?P<low>{_NUMBER})(?:(?: ?[-–] ?| to | or )(?P<high>{_NUMBER}))?(?P<plus>\+| or more)?"
)
_LENGTH = re.compile(
    r"\b(?P<lead>(?:in|into|to|of|an?|about|around|write|use|using|be|has|have|contain) )?"
    rf"{_AMOUNT}[ -](?:(?:short|brief|simple|complete|full|poetic) )?"
    r"(?P<unit>word|sentence|paragraph|line|character)s?\b"
    r"(?:(?P<or_less> or (?:less|fewer)| max| tops)|(?P<or_more> or more| minimum))?"
    # "5 words that rhyme" asks for things, not for a length.
    r"(?P<things> (?:that|which|with|in all|in cap|from|starting|ending|to describe|for)\b)?"
)
_COUNT = re.compile(
    r"(?:^|\b(?:list|name|give(?: me)?|suggest|write(?: down)?|provide|need|recommend|brainstorm"
    r"|generate|come up with|what are|tell me|describe) |\b(?:in|contain|use) (?=.{1,16}bullet))"
    r"(?:the )?(?:top )?"
    rf"{_AMOUNT} (?P<what>(?:[a-z-]+ ){{0,2}}?[a-z]+s)\b"
)
_UNIT_WORDS = {
    unit + plural
    for unit in (b"word", b"sentence", b"paragraph", b"line", b"character")
    for plural in (b"", b"s")
}
_NUMBER_WORDS = {word.encode() for word in NUMBER_WORDS}
_DIGIT = re.compile(r"\d")
# With these, a length may be that of each part and not of the whole.
_PER_PART = {b"each", b"every", b"per", b"versions", b"options", b"then", b"twice"}
_NOT_ITEMS = re.compile(
    r"\b(?:second|minute|hour|day|week|month|year|time|word|sentence|paragraph|line|character"
    r"|section|part|stanza|verse|placeholder|keyword|column|letter|digit|place|response)s$"
    r"|\b(?:is|was|has|as|plus|minus|times|this|less)\b"
)
_SENTENCE_END = re.compile(
    r"[.!?](?<!\b[A-Z]\.)(?<!(?:Mr|Ms|Dr|St|vs|\.[a-z])\.)(?<!Mrs\.)[\"'”)*]{0,4}(?:\s|$)"
)
_ITEM_NUMBER = re.compile(r"^\d{1,3}\. ", re.MULTILINE)
_SEPARATOR = re.compile(r"[,;\n]|[.!?] | and | or ")
_LISTING_TASKS = (Task.BRAINSTORM, Task.QA)


class _Range(NamedTuple):
    low: float
    high: float
    wording: str


def missed_length(draft: Draft) -> str | None:
    asked = draft.instruction_words
    if draft.code or asked.isdisjoint(_UNIT_WORDS) or not asked.isdisjoint(_PER_PART):
        return None
    for found in _LENGTH.finditer(draft.instruction):
        meant = found["lead"] or found["most"] or found["least"] or found["exact"]
        unit = found["unit"]
        if found["things"] or not (meant or found["or_less"] or found["or_more"]):
            continue
        # Chinese and Japanese are written without spaces, and a story has characters too.
        if (unit == "word" and _unspaced(draft)) or (unit == "character" and _low(found) < 30):
            continue
        wanted = _length_range(found, draft.task)
        count = _MEASURES[unit](draft.body)
        too_long = count > wanted.high and not _asks_for_several(draft)
        if too_long or (draft.finished and _MEASURES[unit](draft.text) < wanted.low):
            return f"The request asked for {wanted.wording}, and the answer has {count}."
    return None


def missed_count(draft: Draft) -> str | None:
    if draft.structured or draft.task is Task.MATH or not draft.finished:
        return None
    demands = _item_demands(draft)
    if len(demands) != 1 or b"each" in draft.instruction_words:
        return None
    wanted = _range(demands[0], "item")
    if len(draft.items) > 1:
        count = len(draft.items)
        # Several lists, or one among other things, can't be told from one that is too long.
        if count > wanted.high and not _is_one_list(draft):
            return None
    elif draft.task in _LISTING_TASKS and demands[0].start("low") > 0:
        # In prose, items can only be seen to be too few.
        count = min(len(_SEPARATOR.findall(draft.text)) + 1, max(int(wanted.low), 1))
    else:
        return None
    if wanted.low <= count <= wanted.high:
        return None
    return f"The request asked for {wanted.wording}, and the answer has {count}."


def _item_demands(draft: Draft) -> list[re.Match[str]]:
    if draft.instruction_words.isdisjoint(_NUMBER_WORDS) and not _DIGIT.search(draft.instruction):
        return []
    return [
        found
        for found in _COUNT.finditer(draft.instruction)
        if 2 <= _low(found) <= 100 and not _NOT_ITEMS.search(found["what"])
    ]


def _asks_for_several(draft: Draft) -> bool:
    return any("bullet" not in found["what"] for found in _item_demands(draft))


def _is_one_list(draft: Draft) -> bool:
    text = "\n" + draft.text
    last_numbered = f"\n{len(draft.items)}. " in text
    return last_numbered or ("\n1. " not in text and "\n\n" not in draft.body)


def _length_range(found: re.Match[str], task: Task) -> _Range:
    """What was asked for, widened by the slack that a reader would allow."""
    unit = found["unit"]
    low, high, wording = _range(found, unit)
    if found["or_less"]:
        low, wording = 0, f"at most {wording}"
    elif found["or_more"]:
        high, wording = math.inf, f"at least {wording}"
    roughly = low > 0 and high < math.inf and not found["exact"]
    if unit in ("word", "character"):
        slack = 0.4 if roughly else 0.1
        return _Range(low * (1 - slack), high * (1 + slack) + (2 if roughly else 0), wording)
    # A title, a greeting or a sign-off may pass for one more.
    extra = unit != "sentence" or task is Task.SHORT_MESSAGE
    return _Range(math.ceil(low * 0.75), high * 1.2 + extra, wording)


def _range(found: re.Match[str], unit: str) -> _Range:
    low = _low(found)
    high = _number(found["high"]) if found["high"] else low
    units = unit if high == 1 else f"{unit}s"
    if found["most"]:
        return _Range(0, high, f"at most {high} {units}")
    if found["least"] or found["plus"]:
        return _Range(low, math.inf, f"at least {low} {units}")
    return _Range(low, high, f"{low} {units}" if low == high else f"{low} to {high} {units}")


def _low(found: re.Match[str]) -> int:
    return _number(found["low"])


def _number(written: str) -> int:
    if written[0].isdigit():
        return int(written.replace(",", ""))
    return NUMBER_WORDS.get(written, 1)


def _unspaced(draft: Draft) -> bool:
    return not draft.text.isascii() and len(draft.text) > 15 * len(draft.words)


def _sentences(text: str) -> int:
    return max(len(_SENTENCE_END.findall(_ITEM_NUMBER.sub("", text))), 1)


def _paragraphs(text: str) -> int:
    # Headings, dividers and sign-offs are too short to be paragraphs.
    return sum(block.count(" ") >= 6 for block in text.split("\n\n")) or 1


_MEASURES: dict[str, Callable[[str], int]] = {
    "word": lambda text: len(text.split()),
    "sentence": _sentences,
    "paragraph": _paragraphs,
    "line": lambda text: sum(bool(line.strip()) for line in text.splitlines()),
    "character": len,
}
