"""What an answer must carry over from the request: its key terms, its items and its questions."""

import re

from greenroute.quality.draft import Draft, split_words
from greenroute.routing.text import NUMBER_WORDS
from greenroute.routing.types import Task

# A number, or a capitalised word, in the middle of a sentence. A lone digit may be a list's own.
_KEY_TERM = re.compile(r"\d\d+|(?<=[ $€£])\d(?= ?[a-zA-Z%])|(?<=[a-z,] )[A-Z][a-z]{2,}")
_DIGITS = re.compile(r"\d+")
_SPELLED = {str(value): word.encode() for word, value in NUMBER_WORDS.items()}
_MAY_LEAVE_OUT = re.compile(
    r"\b(?:short|simpl|concise|brief|condens|trim|remov|replac|anonym|redact|without|chang"
    r"|swap|convert|spell out|plain)"
)
_EXTRACT = re.compile(r"\b(?:extract|pull|copy|find the|get the)\b")
_WORKED_OUT = re.compile(r"\b(?:total|sum|how|calculat|convert|format|average|count|iso|json)")
_EXACT_VALUE = re.compile(r"\d{3,}")
_LIST_AT_END = re.compile(r"[:?\n]\s?((?:[^,;:?\n]{1,40}[,;\n] ?){2,40}[^,;:?\n]{1,40})$")
_ITEM_BREAK = re.compile(r"[,;\n]")
_SORT_ALL = re.compile(r"\b(?:each|classify|categori[sz]e|group|sort|label)\b")
_QUESTION = re.compile(r"\b(?:what|who|when|where|why|which|how)\b[^?.\n]{4,200}\?")
_QUESTION_WORDS = set(split_words("what when where which does that this there their many much"))


def _count_lost(draft: Draft) -> tuple[int, int]:
    """How many of the source text's names and numbers the answer lacks, and how many there are."""
    if draft.task not in (Task.REWRITE, Task.TRANSLATION):
        return 0, 0
    terms = set(_KEY_TERM.findall(draft.material))
    if draft.task is Task.TRANSLATION:
        # Places and titles are translated too, and German capitalises every noun.
        terms = {term for term in terms if term.isdigit()}
    numbers = set(_DIGITS.findall(draft.text))
    # The same figure may be grouped another way: 12,500 and 12500.
    numbers |= set(_DIGITS.findall(draft.text.replace(",", "").replace(".", "")))
    kept = sum(
        term in numbers or _SPELLED.get(term) in draft.vocabulary
        if term.isdigit()
        else term[:3].lower() in draft.text.lower()
        for term in terms
    )
    return len(terms) - kept, len(terms)


def lost_key_terms(draft: Draft) -> str | None:
    if not draft.finished:
        return None
    if draft.task is Task.EXTRACTION:
        return _invented_value(draft)
    lost, terms = _count_lost(draft)
    if lost < 2 or (
        lost < terms and (2 * lost <= terms or _MAY_LEAVE_OUT.search(draft.instruction))
    ):
        return None
    return f"The answer lost {lost} of the {terms} names and numbers in the text."


def _invented_value(draft: Draft) -> str | None:
    if not _EXTRACT.search(draft.instruction) or _WORKED_OUT.search(draft.instruction):
        return None
    digits = "".join(_DIGITS.findall(draft.source))
    if any(value not in digits for value in _EXACT_VALUE.findall(draft.text) if value.strip("0")):
        return "The answer extracts a number that is not in the text."
    return None


def dropped_part(draft: Draft) -> str | None:
    if not draft.finished or draft.structured:
        return None
    if draft.task is Task.CLASSIFICATION:
        return _dropped_item(draft)
    return _dropped_question(draft)


def _dropped_item(draft: Draft) -> str | None:
    found = _SORT_ALL.search(draft.instruction) and _LIST_AT_END.search(
        draft.request.prompt.rstrip()[-600:]
    )
    if not found:
        return None
    items = [words for item in _ITEM_BREAK.split(found[1]) if (words := split_words(item))]
    if any(len(words) > 4 for words in items):
        return None
    stems = _stems(draft.vocabulary)
    missing = sum(stems.isdisjoint(_stems(set(words) - {b"and"})) for words in items)
    # With most of them missing, the list was of labels to choose from, or only labels were given.
    if 0 < missing < len(items) / 2:
        return f"The answer leaves out {missing} of the {len(items)} items."
    return None


def _dropped_question(draft: Draft) -> str | None:
    """One short statement that restates one of several questions and has no word of another."""
    if draft.task is not Task.QA or draft.instruction.count("?") < 2:
        return None
    if len(draft.words) > 20 or any(mark in draft.text for mark in (",", ";", "\n", ". ", " and ")):
        return None
    topics = [
        _stems({word for word in split_words(question) if len(word) > 3} - _QUESTION_WORDS)
        for question in _QUESTION.findall(draft.instruction)[:10]
    ]
    stems = _stems(draft.vocabulary)
    touched = [topic for topic in topics if not topic.isdisjoint(stems)]
    shared = set().union(*touched)
    if touched and any(len(topic - shared) > 1 for topic in topics):
        return f"The request asked {len(topics)} questions, and the answer leaves one out."
    return None


def _stems(words: set[bytes]) -> set[bytes]:
    return {word.removesuffix(b"s")[:5] for word in words}
