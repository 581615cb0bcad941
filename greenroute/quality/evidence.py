"""The signals that the weighted doubt is made of. Each names one cause of a weak answer.

A token's surprise is minus its log-probability: 0 when the model was certain, 0.7 at even odds.
"""

import math
import re
from bisect import bisect_left, bisect_right
from itertools import accumulate, compress
from operator import sub

from greenroute.chat import ChatRequest
from greenroute.quality.draft import Draft
from greenroute.routing.types import Task

# How each signal is put to the user: "The answer is doubtful because ...".
CAUSES = {
    "unsure_facts": "the model was unsure of names and numbers that it supplied",
    "guessed_facts": "its names and numbers look like guesses",
    "unsure_digit": "the model was unsure of a digit",
    "shaky_passage": "the model was unsure through a whole passage",
    "shaky_start": "the model was unsure how to begin",
    "guessing": "the model was unsure of nearly every word",
    "repetition": "it repeats its own phrases",
    "thin": "it has little substance",
    "restating": "it mostly restates the request",
    "runs_on": "it runs on, with room to stray from the text",
    "disclaimer": "the model says that it lacks the knowledge or the means",
    "snap_verdict": "it gives its yes or no before weighing the text",
    "no_working": "it shows no working",
    "unfinished": "it was still growing, with more to get wrong, when it had to be judged",
    "rare_subject": "the request is about things that the model has rarely read of",
    "long_request": "the request is long, with much to miss",
}

_PASSAGE_TOKENS = 8
_SENTENCE_WORDS = 12
_SHORT_REQUEST, _LONG_REQUEST = 30, 300
# The share of distinct words in an answer that keeps saying new things.
_FULL_VARIETY = 0.55
# A free greedy choice is never this unlikely: such a token was sampled, or forced by a schema.
_MOST_SURPRISE = 4.0
# Beyond what the measured answers reach, on either side.
_GUESSING_MEAN = 1.2
_HESITATION = 0.5

_FACT = re.compile(
    # A capitalised word that neither opens a sentence nor belongs to the heading of a list item,
    r"[A-Z](?:(?<=[^\s.!?:*#-] [A-Z])|(?<=[\"(][A-Z])|(?<=^[A-Z])(?=\w{1,30}\W?\Z))\w++"
    r"(?![^:\n.]{0,40}(?::|\*\*))"
    # or a number that is not a list's own.
    r"|\d(?:(?<=[^\n]\d)|(?!\d?[.)] ))\d*+(?:[.,]\d+)*+"
)
_DISCLAIMER = re.compile(
    r"[Aa]s an AI|I'm an AI|I don't have|not (?:mentioned|possible to determine|a recogni|publicly)"
)
# Names that the model was asked to make up are no facts.
_NAMING = re.compile(
    r"\b(?:(?:name|title)s? (?:for|ideas)|(?:could|should|can) (?:i|we) (?:call|name))\b"
)
_VERDICT = re.compile(r"(?:Yes|No)\b")


def is_greedy(request: ChatRequest) -> bool:
    """Whether the answer was made the way that the weights' answers were."""
    sampling = request.sampling
    return not (
        sampling.temperature
        or sampling.presence_penalty
        or sampling.frequency_penalty
        or sampling.repeat_penalty not in (None, 1.0)
        or request.json_schema is not None
    )


def read_evidence(draft: Draft) -> dict[str, float]:
    """Every signal, none negative. The answer must have log-probabilities."""
    return _from_surprises(draft) | _from_text(draft)


def _from_surprises(draft: Draft) -> dict[str, float]:
    surprises = _surprises(draft)
    running = [0.0, *accumulate(surprises)]
    span = min(_PASSAGE_TOKENS, len(surprises))
    facts = _new_facts(draft, running)
    unsure = sum(facts.values())
    is_digits = map(str.isdigit, map(str.strip, draft.answer.tokens))
    return {
        "unsure_facts": math.log1p(unsure),
        "guessed_facts": unsure / (len(facts) + 2),
        "unsure_digit": math.sqrt(max(compress(surprises, is_digits), default=0.0)),
        "shaky_passage": max(map(sub, running[span:], running)) / _PASSAGE_TOKENS,
        "shaky_start": surprises[0],
        "guessing": max(running[-1] / len(surprises) - _GUESSING_MEAN, 0.0),
        "never_hesitated": float(max(surprises) <= _HESITATION),
    }


def _from_text(draft: Draft) -> dict[str, float]:
    text, vocabulary = draft.text, draft.vocabulary
    # A few words may be a whole answer, so they count as a sentence of new ones.
    unsaid = max(_SENTENCE_WORDS - len(draft.words), 0)
    variety = (len(vocabulary) + unsaid) / (len(draft.words) + unsaid + 30)
    request_chars = min(max(len(draft.request.prompt), _SHORT_REQUEST), _LONG_REQUEST)
    return {
        "repetition": draft.repeated_phrases,
        "thin": max(_FULL_VARIETY - variety, 0.0),
        "restating": (len(vocabulary & draft.source_words) + 3) / (len(vocabulary) + 3),
        "runs_on": math.log1p(text.count(". ") + text.count(".\n")),
        "disclaimer": float(bool(_DISCLAIMER.search(text, 0, 200))),
        "snap_verdict": float(bool(_VERDICT.match(text))),
        "no_working": float(draft.finished and not ("=" in text or "equals" in text)),
        "unfinished": float(draft.answer.finish is None),
        "rare_subject": draft.features.get("rare_words", 0.0),
        "long_request": math.log(request_chars / _SHORT_REQUEST),
    }


def _surprises(draft: Draft) -> list[float]:
    """Each token's surprise, brought roughly onto the scale of a free greedy answer."""
    logprobs = draft.answer.logprobs
    limit = _MOST_SURPRISE
    if draft.request.json_schema is not None:
        return [-logprob / 2 if 0 > logprob > -limit else 0.0 for logprob in logprobs]
    surprises = [surprise if surprise < limit else limit for surprise in map(abs, logprobs)]
    if is_greedy(draft.request):
        return surprises
    # A sampled token is often not the likeliest, with nothing being wrong.
    spread = 1 + max(draft.request.sampling.temperature or 0, 0.5)
    return [surprise / spread for surprise in surprises]


def _new_facts(draft: Draft, running: list[float]) -> dict[str, float]:
    """The names and numbers that the request did not supply, with their surprise on first use."""
    if draft.task is Task.BRAINSTORM and _NAMING.search(draft.instruction):
        return {}
    tokens = draft.answer.tokens[: len(running) - 1]
    ends = list(accumulate(map(len, tokens)))
    facts: dict[str, float] = {}
    for found in _FACT.finditer("".join(tokens)):
        fact = found[0]
        if fact in facts or _is_supplied(fact, draft):
            continue
        start, end = found.span()
        facts[fact] = max(
            running[bisect_left(ends, end) + 1] - running[bisect_right(ends, start)], 0
        )
    return facts


def _is_supplied(fact: str, draft: Draft) -> bool:
    if fact.isalnum():
        return fact.lower().encode() in draft.source_words
    return draft.source_words.issuperset(fact.encode().replace(b",", b".").split(b"."))
