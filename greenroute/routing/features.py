"""The numeric evidence that both scorers weigh. A feature that is zero is left out."""

import re
from bisect import bisect_left
from math import log2

from greenroute.routing.instruction import Prompt
from greenroute.routing.phrases import CUES
from greenroute.routing.text import NUMBER_WORDS, shape, words
from greenroute.routing.types import Task
from greenroute.routing.vocabulary import UNLISTED, ranks

# Tasks answered from the supplied text. The others draw on what the model remembers.
_FROM_TEXT = frozenset({Task.SUMMARY, Task.REWRITE, Task.EXTRACTION, Task.TRANSLATION})
_FROM_MEMORY = frozenset(
    {Task.QA, Task.BRAINSTORM, Task.CLASSIFICATION, Task.CREATIVE, Task.ANALYSIS}
)
# A cue that means something only in some tasks: "how many" is no feat of memory in a sum.
_CUE_TASKS = {
    "exact_figure": {Task.QA},
    "recent_events": {Task.QA, Task.BRAINSTORM},
    "real_works": {Task.QA, Task.BRAINSTORM, Task.CLASSIFICATION},
    "general_advice": {Task.QA},
    "specialist": {Task.QA, Task.BRAINSTORM, Task.ANALYSIS},
    "proof": {Task.MATH, Task.ANALYSIS, Task.LONG_FORM, Task.CODE},
    "higher_maths": {Task.MATH},
    "hard_code": {Task.SHORT_CODE, Task.CODE},
}
_CUES_OF = {task: {cue for cue in CUES if task in _CUE_TASKS.get(cue, Task)} for task in Task}

_RARE = 11_000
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
    features = dict.fromkeys(sorted(facts & _CUES_OF[task]), 1.0)
    if length > 120:
        features["long_answer"] = min(log2(length / 120), 4)
    elif 0 < length <= 40:
        features["brief"] = 1.0
    if len(prompt.material) > 600:
        features["long_input"] = min(log2(len(prompt.material) / 600), 4)

    size = len(prompt.words)
    if task is Task.MATH:
        _measure_sums(prompt, facts, numbers, features)
    elif size > 10:
        features["long_instruction"] = min(log2(size / 10), 3)
    if prompt.instruction.count("?") > 1:
        features["several_questions"] = 1.0

    text = prompt.instruction
    if task is Task.TRANSLATION:
        features["text_to_translate"] = min(
            log2(1 + (len(prompt.material) or len(text) / 3) / 20), 3
        )
    elif prompt.material and task not in _FROM_TEXT:
        # Here the material is what the model must know about: a title, a product, items to sort.
        subject = prompt.material[:200]
        text = f"{text}, {subject}"
        word_ranks = sorted(word_ranks + ranks(words(subject)))
        features["set_subject"] = 1.0
    if task is not Task.MATH and word_ranks:
        _measure_familiarity(text, task, word_ranks, features)
    return features


def _measure_familiarity(
    text: str, task: Task, word_ranks: list[int], features: dict[str, float]
) -> None:
    """A small model invents most where it has read least: rare words and proper names."""
    if task in (Task.CHAT, Task.SHORT_CODE):
        return
    features["rarest_word"] = word_ranks[-1] / UNLISTED
    if rare := len(word_ranks) - bisect_left(word_ranks, _RARE):
        features["rare_words"] = min(log2(1 + rare), 3)
    if task not in _FROM_MEMORY:
        return
    outline = shape(text)
    if names := outline.count(b"a Aa") + outline.count(b"a AA") + outline.count(b", Aa"):
        features["names"] = min(log2(1 + names), 2)
    if task is Task.CLASSIFICATION and (items := text.count(",") + text.count("\n")) > 2:
        features["many_items"] = min(log2(items / 2), 2)


def _measure_sums(
    prompt: Prompt, facts: set[str], numbers: int, features: dict[str, float]
) -> None:
    if numbers > 2:
        features["many_numbers"] = min(log2(numbers - 1), 2.5)
    if "algebra" in facts:
        features["higher_maths"] = 1.0
    outline = shape(prompt.instruction + prompt.material[:200])
    if b"0000" in outline or b"0.0" in outline or b"0,000" in outline or outline.count(b"000") > 2:
        features["awkward_numbers"] = 1.0
