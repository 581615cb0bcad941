"""An answer that is plainly not in the language that was asked for."""

import re

from greenroute.quality.draft import Draft, split_words
from greenroute.routing.types import Task

# Languages with a script of their own: an answer in one must hold some of it.
_SCRIPTS = {
    "arabic persian farsi urdu": "\u0600-\u06ff",
    "bengali": "\u0980-\u09ff",
    "chinese mandarin cantonese": "\u4e00-\u9fff",
    "greek": "\u0370-\u03ff",
    "gujarati": "\u0a80-\u0aff",
    "hebrew": "\u0590-\u05ff",
    "hindi marathi nepali": "\u0900-\u097f",
    "japanese": "\u3040-\u30ff\u4e00-\u9fff",
    "kannada": "\u0c80-\u0cff",
    "korean": "\uac00-\ud7af",
    "punjabi": "\u0a00-\u0a7f\u0600-\u06ff",
    "russian ukrainian bulgarian": "\u0400-\u04ff",
    "tamil": "\u0b80-\u0bff",
    "telugu": "\u0c00-\u0c7f",
    "thai": "\u0e00-\u0e7f",
}
_SCRIPT_OF = {name: letters for names, letters in _SCRIPTS.items() for name in names.split()}
# Languages in the Latin script are only told from English, the one that small models fall back on.
_LATIN = (
    "catalan czech danish dutch english finnish french german hungarian indonesian italian "
    "norwegian polish portuguese romanian spanish swahili swedish tagalog turkish vietnamese"
)
_NAMES = {name.encode() for name in [*_SCRIPT_OF, *_LATIN.split()]}
_LANGUAGE = rf"({'|'.join([*_SCRIPT_OF, *_LATIN.split()])})\b"
_TRANSLATE_TO = re.compile(rf"\b(?:to|into|in) {_LANGUAGE}")
_ANSWER_IN = re.compile(
    r"\b(?:answer|reply|respond|response|write|explain|summari[sz]e)\b[^.?!\n]{0,60}?"
    rf" (?:in|using) (?:only |entirely |the ){{0,2}}{_LANGUAGE}"
    r"(?=$|[.,:;!?\n]| (?:only|language|please))"
)
# Common English words that are not also common in another of these languages.
_ENGLISH = set(
    split_words(
        "the and that with for you your this are have has from they their it its be been not but "
        "what which would there can about were she his our to of is"
    )
)
_QUOTES = ('"', "“", "«", "*", ":")
_FEWEST_WORDS = 6


def wrong_language(draft: Draft) -> str | None:
    if draft.code or draft.instruction_words.isdisjoint(_NAMES):
        return None
    pattern = _TRANSLATE_TO if draft.task is Task.TRANSLATION else _ANSWER_IN
    asked = set(pattern.findall(draft.instruction))
    if len(asked) != 1 or not (draft.finished or len(draft.words) > 40):
        return None
    language = asked.pop()
    if _missed(draft, language):
        return f"The request asked for {language.title()}, and the answer is in another language."
    return None


def _missed(draft: Draft, language: str) -> bool:
    english = sum(map(_ENGLISH.__contains__, draft.words)) / max(len(draft.words), 1)
    if language == "english":
        return english == 0 and len(draft.words) >= 3 * _FEWEST_WORDS and not draft.items
    # A translation is often quoted inside an English sentence, and may be romanised there.
    if draft.task is Task.TRANSLATION and any(mark in draft.text for mark in _QUOTES):
        return False
    if language in _SCRIPT_OF:
        return english > 0 and not re.search(f"[{_SCRIPT_OF[language]}]", draft.text)
    talks_about_it = language.encode() in draft.vocabulary or "translat" in draft.text
    return len(draft.words) >= _FEWEST_WORDS and english >= 0.22 and not talks_about_it
