"""Reads a request's signals: the task of its newest turn, in the light of those before it."""

from functools import reduce
from itertools import islice, takewhile

from msgspec import Struct

from greenroute.chat import ChatRequest
from greenroute.routing.background import is_background
from greenroute.routing.features import measure, requested_words
from greenroute.routing.instruction import Prompt, split_prompt
from greenroute.routing.tasks import count_numbers, facts_of, pick_task
from greenroute.routing.text import estimate_tokens
from greenroute.routing.types import Signals, Task
from greenroute.routing.vocabulary import UNLISTED, is_unreadable, ranks
from greenroute.routing.weights import BASES, WEIGHTS

_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_IMAGE = 576
_LONG_ANSWER_WORDS = 400
# How many follow-ups in a row are traced back to the request that they continue.
_MAX_FOLLOW_UPS = 40
# These work on the last answer as a text, however hard it was to write.
_STANDS_ALONE = frozenset({Task.SUMMARY, Task.TRANSLATION, Task.IMAGE})
_PRONOUNS = frozenset({"it", "its", "that", "this", "these", "those", "them", "they"})
# "In Rust", "but faster": a few words that open so only amend the last request.
_AMENDING = frozenset({"in", "with", "without", "using", "for", "as", "but", "also"})
_GENERAL_WORDS = 1500


class _Turn(Struct, frozen=True):
    task: Task
    features: dict[str, float]
    # It can't be understood without the turn before.
    follows: bool = False
    # A few everyday words.
    slight: bool = False


def read_signals(request: ChatRequest) -> Signals:
    tokens, has_images, newest = 0, False, ""
    for message in request.messages:
        tokens += _TOKENS_PER_MESSAGE + estimate_tokens(message.text)
        if message.role == "user":
            newest = message.text
        if message.images:
            has_images = True
            tokens += _TOKENS_PER_IMAGE * len(message.images)
        for call in message.tool_calls:
            tokens += _structure_tokens(call.arguments)
    if request.tools:
        tokens += _structure_tokens(request.tools)
    if is_background(newest):
        return Signals(Task.SUMMARY, tokens, {}, True, has_images, bool(request.tools))

    turn = _read_turn(newest, len(request.messages) > 1)
    if turn.follows:
        turn = _trace_back(turn, request)
    return Signals(turn.task, tokens, turn.features, False, has_images, bool(request.tools))


def _trace_back(newest: _Turn, request: ChatRequest) -> _Turn:
    """The request that a follow-up continues, with all that has been added to it since."""
    texts = (message.text for message in reversed(request.messages) if message.role == "user")
    chain = [newest]
    for text in islice(texts, 1, _MAX_FOLLOW_UPS):
        chain.append(_read_turn(text))
        if not chain[-1].follows:
            break
    return reduce(_continue, reversed(chain))


def _structure_tokens(value: object) -> int:
    """JSON is denser than prose, at about 3 characters a token."""
    return len(repr(value)) // 3


def _read_turn(text: str, has_history: bool = True) -> _Turn:
    prompt = split_prompt(text)
    word_ranks = ranks(prompt.words)
    if is_unreadable(prompt.instruction, prompt.words, word_ranks.count(UNLISTED)):
        return _Turn(Task.UNKNOWN, {"unreadable": 1.0})

    numbers = count_numbers(prompt)
    facts = facts_of(prompt, numbers)
    # In a question, "112 pages" is a fact and not a length to write.
    length = 0 if "quantity" in facts and "wanted" not in facts else requested_words(prompt)
    if length >= _LONG_ANSWER_WORDS:
        facts.add("long_answer")
    task = pick_task(facts)
    features = measure(prompt, task, facts, word_ranks, numbers, length)

    # Tasks are compared as strings on this path, because looking up an enum's member is slow.
    if task == "chat":
        # "Thanks" closes a request. "OK" and "thanks, go on" keep it open.
        follows = "go_on" in facts or "assent" in facts
    elif task == "unknown":
        follows = True
    else:
        follows = has_history and _leans_on_history(prompt, task, facts)
    return _Turn(task, features, follows, "terse" in facts and "rare_words" not in features)


def _leans_on_history(prompt: Prompt, task: Task, facts: set[str]) -> bool:
    if prompt.material or task in _STANDS_ALONE or "sums" in facts:
        return False
    if task is not Task.QA and "compact" not in facts:
        return False
    if "go_on" in facts or (len(prompt.words) <= 6 and not _AMENDING.isdisjoint(prompt.words[:1])):
        return True
    if "refers_back" in facts:
        # In "how do I boil an egg so it stays runny", "it" is the egg.
        before = list(takewhile(lambda word: word not in _PRONOUNS, prompt.words))
        return len(before) == len(prompt.words) or _subject_words(before) < 2
    return len(prompt.words) <= 4 and _subject_words(prompt.words) == 0


def _subject_words(words: list[str]) -> int:
    """How many words after the first, the verb, are specific enough to name a subject."""
    return sum(rank > _GENERAL_WORDS for rank in ranks(words[1:]))


def _continue(earlier: _Turn, turn: _Turn) -> _Turn:
    """A follow-up is at least as hard as the request that it continues."""
    task = earlier.task
    if turn.task is Task.UNKNOWN:
        if task is Task.CHAT and not turn.slight:
            return turn  # a greeting is no evidence that what follows it is easy
    elif task is Task.UNKNOWN and turn.task not in (Task.QA, Task.CHAT):
        return turn
    elif BASES[turn.task] > BASES[task]:
        task = turn.task
    features = dict(earlier.features)
    for name, value in turn.features.items():
        # Every word has some rarity, and "yes" must leave the score as it was.
        if WEIGHTS[name] > 0 and name != "average_rarity":
            features[name] = max(features.get(name, 0.0), value)
    return _Turn(task, features)
