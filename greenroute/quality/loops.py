"""Answers that go round in circles."""

import re
from collections import Counter

from greenroute.quality.draft import Draft

_PROBE_CHARS = 24
# A stretch repeated back to back is a loop once it is this long and has come this often.
_LOOP_CHARS = 90
_LOOP_TURNS = 4
# Ollama itself gives up at the 31st identical token.
_SAME_TOKENS = 20
_SAME_LINES = 4
_SHORTEST_JUDGED_WORDS = 40
_REPEATED_PHRASES = 0.6

_REPETITION_WANTED = re.compile(r"\b(?:repeat|\w+ times\b|song|lyrics|chorus|chant|refrain)")
_EMOJI_RUN = re.compile(r"([\U0001f300-\U0001faff])\1{19}")
_LETTER = re.compile(r"[^\W\d_]")


def looping(draft: Draft) -> str | None:
    found = _ends_in_cycle(draft) or _repeats_lines(draft) or _repeats_phrases(draft)
    if found and not _REPETITION_WANTED.search(draft.instruction):
        return "The answer repeats itself in a loop."
    return None


def _ends_in_cycle(draft: Draft) -> bool:
    last = draft.answer.tokens[-_SAME_TOKENS:]
    if len(last) == _SAME_TOKENS and len(set(last)) == 1 and last[0].strip(" \n-=0"):
        return True
    if not draft.text.isascii() and _EMOJI_RUN.search(draft.text):
        return True
    # A loop may end on a full stop or half a turn, so the very end is left out.
    text = draft.text[:-4]
    if len(text) < _LOOP_CHARS:
        return False
    earlier = text.rfind(text[-_PROBE_CHARS:], 0, -1)
    period = len(text) - _PROBE_CHARS - earlier
    span = max(_LOOP_CHARS, period * _LOOP_TURNS - period // 2)
    if earlier < 0 or span > len(text) or text[-span:-period] != text[period - span :]:
        return False
    # Rules, table borders and rows of zeros repeat by nature, but not for ever.
    return bool(_LETTER.search(text[-period:])) or text.endswith(text[-period:] * (600 // period))


def _repeats_lines(draft: Draft) -> bool:
    """The same list item again and again, under whatever number."""
    items = draft.items
    if len(items) - len(set(items)) < _SAME_LINES - 1:
        return False
    most = Counter(items).most_common(1)[0][1]
    distinct = len(set(items)) / len(items)
    # A list of labels, one for each thing asked about, repeats rightly.
    if all(item.lower() in draft.source for item in set(items)):
        return False
    return distinct <= 0.4 or (most >= _SAME_LINES and distinct <= 0.6)


def _repeats_phrases(draft: Draft) -> bool:
    return (
        len(draft.words) >= _SHORTEST_JUDGED_WORDS
        and not draft.structured
        and draft.repeated_phrases > _REPEATED_PHRASES
    )
