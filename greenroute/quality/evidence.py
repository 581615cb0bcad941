"""The signals that the weighted doubt is made of. Each names one cause of a weak answer.

A token's surprise is minus its log-probability: 0 when the model was certain, 0.7 at even odds.
"""

import math
import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from operator import sub

from greenroute.chat import ChatRequest
from greenroute.quality.draft import Draft

# How each signal is put to the user: "The answer is doubtful because ...".
CAUSES = {
    "unsure_facts": "the model was unsure of names and numbers that it supplied",
    "guessed_facts": "its names and numbers look like guesses",
    "recalled_dates": "it gives dates from memory",
    "shaky_passage": "the model was unsure through a whole passage",
    "shaky_start": "the model was unsure how to begin",
    "repetition": "it repeats its own phrases",
    "thin": "it says little for the doubt that went into it",
    "rare_subject": "the request is about things that the model has rarely read of",
    "disclaimer": "the model says that it lacks the knowledge or the means",
    "snap_verdict": "it gives its yes or no before looking at the text",
    "no_working": "it shows no working",
    "guessing": "the model was unsure of nearly every word",
}

_PASSAGE_TOKENS = 8
_SENTENCE_WORDS = 12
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
_YEAR = re.compile(r"(?:1\d|20)\d\d")
_DISCLAIMER = re.compile(
    r"[Aa]s an AI|I'm an AI|I don't have|not (?:mentioned|possible to determine|a recogni|publicly)"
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
    surprises = _surprises(draft)
    running = [0.0, *accumulate(surprises)]
    span = min(_PASSAGE_TOKENS, len(surprises))
    facts = _new_facts(draft, running)
    unsure = sum(facts.values())
    # A few words may be a whole answer, so they count as a sentence of that many.
    unsaid = max(_SENTENCE_WORDS - len(draft.words), 0)
    variety = (len(draft.vocabulary) + unsaid) / (len(draft.words) + unsaid + 30)
    return {
        "unsure_facts": math.log1p(unsure),
        "guessed_facts": unsure / (len(facts) + 2),
        "recalled_dates": math.log1p(sum(map(bool, map(_YEAR.fullmatch, facts)))),
        "shaky_passage": max(map(sub, running[span:], running)) / _PASSAGE_TOKENS,
        "shaky_start": surprises[0],
        "repetition": draft.repeated_phrases,
        "thin": max(_FULL_VARIETY - variety, 0.0),
        "rare_subject": draft.features.get("rare_words", 0.0),
        "disclaimer": float(bool(_DISCLAIMER.search(draft.text, 0, 200))),
        "snap_verdict": float(bool(_VERDICT.match(draft.text))),
        "no_working": float(draft.finished and "=" not in draft.text),
        "guessing": max(running[-1] / len(surprises) - _GUESSING_MEAN, 0.0),
        "never_hesitated": float(max(surprises) < _HESITATION),
    }


def _surprises(draft: Draft) -> list[float]:
    """Each token's surprise, brought roughly onto the scale of a free greedy answer."""
    logprobs = draft.answer.logprobs
    limit = _MOST_SURPRISE
    if draft.request.json_schema is not None:
        return [-logprob / 2 if 0 > logprob > -limit else 0.0 for logprob in logprobs]
    surprises = [-logprob if logprob > -limit else limit for logprob in logprobs]
    if is_greedy(draft.request):
        return surprises
    # A sampled token is often not the likeliest, with nothing being wrong.
    spread = 1 + max(draft.request.sampling.temperature or 0, 0.5)
    return [surprise / spread for surprise in surprises]


def _new_facts(draft: Draft, running: list[float]) -> dict[str, float]:
    """The names and numbers that the request did not supply, with their surprise on first use."""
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
