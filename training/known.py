"""Scoring an answer against what is known to be right, with no judge."""

import math
import re
import unicodedata

from greenroute.routing.text import NUMBER_WORDS
from greenroute.training.datasets import Known, Row

# The rubric caps a wrong final answer at 2.
RIGHT, WRONG, EMPTY = 5, 2, 1

_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
# Chinese, Japanese and Korean attach words to each other, so word edges mean nothing from here up.
_FIRST_UNSPACED = "\u1100"


def score_known(row: Row, answer_text: str) -> int | None:
    """A score on the judge's scale, or None if the row has no known answer."""
    if row.known is None or row.known == Known():
        return None
    if not answer_text.strip():
        return EMPTY
    return RIGHT if _holds(row.known, _plain(answer_text)) else WRONG


def _holds(known: Known, text: str) -> bool:
    return (
        (not known.any or any(_contains(text, wanted) for wanted in known.any))
        and all(_contains(text, wanted) for wanted in known.all)
        and not any(_contains(text, unwanted) for unwanted in known.none)
        and (known.number is None or _states(text, known.number))
    )


def _plain(text: str) -> str:
    """Without case, accents or curly apostrophes, which don't make an answer wrong."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _contains(text: str, wanted: str) -> bool:
    """Whole words only: "Au" is not in "because"."""
    wanted = _plain(wanted).strip()
    body = r"\s+".join(map(re.escape, wanted.split()))
    before, after = _continuation(wanted[:1]), _continuation(wanted[-1:])
    return re.search(f"(?<!{before}){body}(?!{after})", text) is not None


def _continuation(edge: str) -> str:
    """A pattern for what would make this end of a phrase part of a longer word or number."""
    if edge.isdigit():
        return r"\d"
    return r"\w" if edge.isalpha() and edge < _FIRST_UNSPACED else "(?!)"


def _states(text: str, number: float) -> bool:
    """Whether the answer opens or closes with the number. Working in between doesn't count."""
    sentences = _SENTENCE_END.split(text)
    figures = list(filter(None, map(_digits, sentences))) or list(
        filter(None, map(_spelt, sentences))
    )
    stated = figures[0] + figures[-1] if figures else []
    return any(math.isclose(value, number, abs_tol=0.005) for value in stated)


def _digits(sentence: str) -> list[float]:
    return [float(match.replace(",", "")) for match in _NUMBER.findall(sentence)]


def _spelt(sentence: str) -> list[float]:
    return [NUMBER_WORDS[word] for word in re.findall("[a-z]+", sentence) if word in NUMBER_WORDS]
