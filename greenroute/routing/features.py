"""The numeric evidence that both scorers weigh. A feature that is zero is left out."""

import re
from bisect import bisect_left
from math import log2

from greenroute.routing.instruction import Prompt
from greenroute.routing.phrases import CUES
from greenroute.routing.text import NUMBER_WORDS, extra_bytes, shape, words
from greenroute.routing.types import Task
from greenroute.routing.vocabulary import UNLISTED, ranks

# Tasks answered from the supplied text. The others draw on what the model remembers.
_FROM_TEXT = frozenset({Task.SUMMARY, Task.REWRITE, Task.EXTRACTION, Task.TRANSLATION})
_FROM_MEMORY = frozenset(
    {Task.QA, Task.BRAINSTORM, Task.CLASSIFICATION, Task.CREATIVE, Task.ANALYSIS}
)
# Their rare words are names to be copied, not things to be known.
_PLAIN_SPOKEN = frozenset({Task.CHAT, Task.SHORT_MESSAGE})
# A cue that means something only in some tasks: "how many" is no feat of memory in a sum.
_CUE_TASKS = {
    "detailed": set(Task) - {Task.CHAT},
    "step_by_step": set(Task) - {Task.CHAT},
    "exact_figure": {Task.QA},
    "recent_events": {Task.QA, Task.BRAINSTORM},
    "real_works": {Task.QA, Task.BRAINSTORM, Task.CLASSIFICATION},
    "high_stakes": _FROM_MEMORY - {Task.CREATIVE} | {Task.CHAT, Task.MATH, Task.UNKNOWN},
    "full_list": {Task.QA, Task.BRAINSTORM, Task.EXTRACTION},
    "ranking": {Task.QA, Task.BRAINSTORM},
    "comparison": {Task.MATH},
    "school_fact": {Task.QA},
    "general_advice": {Task.QA},
    "specialist": {Task.QA, Task.BRAINSTORM, Task.ANALYSIS},
    "proof": {Task.MATH, Task.ANALYSIS, Task.LONG_FORM, Task.CODE},
    "cites_the_text": {Task.EXTRACTION},
    "yes_or_no": {Task.QA, Task.EXTRACTION},
    "higher_maths": {Task.MATH},
    "hard_code": {Task.SHORT_CODE, Task.CODE},
}
_CUES_OF = {task: {cue for cue in CUES if task in _CUE_TASKS.get(cue, Task)} for task in Task}

_PHRASE_BOOK = {"english", "french", "spanish", "italian", "german"}
_RARE = 16_000
_WORDS_IN = {"word": 1, "line": 9, "sentence": 18, "paragraph": 90, "page": 400, "chapter": 1000}
_LENGTH = re.compile(
    rf"\b(\d[\d,]{{0,8}}k?|{'|'.join(NUMBER_WORDS)})\+?[ -]?(thousand |hundred )?"
    rf"({'|'.join(_WORDS_IN)})s?\b"
)
_UNITS = frozenset(_WORDS_IN) | {f"{unit}s" for unit in _WORDS_IN}


def requested_words(prompt: Prompt) -> int:
    """The longest length asked for ("1,500 words", "five paragraphs") in words, or 0."""
    if _UNITS.isdisjoint(prompt.words):
        return 0
    lengths = [0]
    for count, scale, unit in _LENGTH.findall(prompt.instruction.lower()):
        number = NUMBER_WORDS.get(count) or int(count.replace(",", "").replace("k", "000"))
        lengths.append(number * NUMBER_WORDS.get(scale.strip(), 1) * _WORDS_IN[unit])
    return max(lengths)


def measure(
    prompt: Prompt, task: Task, facts: set[str], word_ranks: list[int], numbers: int, length: int
) -> dict[str, float]:
    cues = facts & _CUES_OF[task]
    features = dict.fromkeys(sorted(cues), 1.0) if cues else {}
    if length > 120:
        features["long_answer"] = _doublings(length / 120, 4)
    elif 0 < length <= 40:
        features["brief"] = 1.0
    if len(prompt.material) > 600:
        features["long_input"] = _doublings(len(prompt.material) / 600, 4)
    if prompt.instruction.count("?") > 1:
        features["several_questions"] = 1.0

    if _needs_other_language(prompt, task, facts):
        features["other_language"] = 1.0

    if task == "math":
        _measure_sums(prompt, facts, numbers, features)
        return features
    usual = 24 if task == "qa" else 12
    if len(prompt.words) > usual:
        features["long_instruction"] = _doublings(len(prompt.words) / usual, 3)
    if task == "translation":
        size = len(prompt.material) or len(prompt.instruction) / 3
        features["text_to_translate"] = _doublings(1 + size / 40, 3)
    elif task not in _PLAIN_SPOKEN and word_ranks:
        _measure_familiarity(prompt, task, facts, word_ranks, features)
    return features


def _needs_other_language(prompt: Prompt, task: Task, facts: set[str]) -> bool:
    """Small models know little but English, and phrases of a few European languages."""
    if prompt.material and extra_bytes(glance := prompt.material[:200]) > len(glance) / 2:
        return True
    if "in_language" not in facts:
        return False
    return (_PHRASE_BOOK if task == "translation" else {"english"}).isdisjoint(prompt.words)


def _measure_familiarity(
    prompt: Prompt, task: Task, facts: set[str], word_ranks: list[int], features: dict[str, float]
) -> None:
    """A small model invents most where it has read least: rare words, names and acronyms."""
    text = prompt.instruction
    # A quoted sentence is there to be judged. A title or a list of items has to be known.
    is_judged = task == "classification" and prompt.material.startswith('"')
    if prompt.material and task not in _FROM_TEXT and not is_judged:
        subject = prompt.material[:200]
        text = f"{text}, {subject}"
        word_ranks = sorted(word_ranks + ranks(words(subject)))
        if task == "classification" and "item_list" in facts:
            features["many_items"] = _doublings(subject.count(",") + subject.count("\n"), 3)
    features["average_rarity"] = 4000 * sum(word_ranks) // ((len(word_ranks) + 3) * UNLISTED) / 1000
    if rare := len(word_ranks) - bisect_left(word_ranks, _RARE):
        features["rare_words"] = _doublings(1 + rare, 3)
    if task == "short_code" or text[1:].islower():
        return
    outline = shape(text)
    if task in _FROM_MEMORY and (names := outline.count(b"a Aa") + outline.count(b", Aa")):
        features["names"] = _doublings(1 + names, 2)
    if b" AAA" in outline and b"aa" in outline:
        features["acronym"] = 1.0


def _doublings(ratio: float, most: float) -> float:
    doublings = log2(ratio)
    return int(doublings * 1000) / 1000 if doublings < most else most


def _measure_sums(
    prompt: Prompt, facts: set[str], numbers: int, features: dict[str, float]
) -> None:
    if numbers > 2:
        features["many_numbers"] = _doublings(numbers - 1, 2.5)
    if "algebra" in facts:
        features["higher_maths"] = 1.0
    outline = shape(prompt.instruction + prompt.material[:200])
    if b"0000" in outline or b"0.0" in outline or b"0,000" in outline or outline.count(b"000") > 2:
        features["awkward_numbers"] = 1.0
