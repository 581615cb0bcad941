"""Reads a request's signals: the task of its newest turn, in the light of those before it."""

from itertools import islice

from msgspec import Struct

from greenroute.chat import ChatRequest
from greenroute.routing.background import is_background
from greenroute.routing.features import measure, requested_words
from greenroute.routing.instruction import split_prompt
from greenroute.routing.tasks import count_numbers, facts_of, pick_task
from greenroute.routing.text import estimate_tokens, words
from greenroute.routing.types import Signals, Task
from greenroute.routing.vocabulary import UNLISTED, is_unreadable, ranks
from greenroute.routing.weights import BASES

_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_IMAGE = 576
_LONG_ANSWER_WORDS = 400
# How many follow-ups in a row are traced back to the request that they continue.
_MAX_FOLLOW_UPS = 40
# These work on the last answer as a text, however hard it was to write.
_STANDS_ALONE = frozenset({Task.SUMMARY, Task.TRANSLATION, Task.IMAGE})


class _Turn(Struct, frozen=True):
    task: Task
    features: dict[str, float]
    # It can't be understood without the turn before.
    follows: bool = False
    # It adds nothing of its own: "yes", "go on".
    bare: bool = False


def read_signals(request: ChatRequest) -> Signals:
    tokens, has_images = _size(request)
    turns = (message.text for message in reversed(request.messages) if message.role == "user")
    newest = next(turns, "")
    if is_background(newest):
        return Signals(Task.SUMMARY, tokens, {}, True, has_images, bool(request.tools))

    chain = [_read_turn(newest)]
    if chain[0].follows:
        for text in islice(turns, _MAX_FOLLOW_UPS):
            chain.append(_read_turn(text))
            if not chain[-1].follows:
                break
    turn = chain.pop()
    while chain:
        turn = _continue(turn, chain.pop())
    return Signals(turn.task, tokens, turn.features, False, has_images, bool(request.tools))


def _size(request: ChatRequest) -> tuple[int, bool]:
    tokens = images = 0
    for message in request.messages:
        tokens += _TOKENS_PER_MESSAGE + estimate_tokens(message.text)
        images += len(message.images)
        for call in message.tool_calls:
            tokens += _json_tokens(call.arguments)
    if request.tools:
        tokens += _json_tokens(request.tools)
    return tokens + images * _TOKENS_PER_IMAGE, images > 0


def _json_tokens(value: object) -> int:
    return len(repr(value)) // 3


def _read_turn(text: str) -> _Turn:
    prompt = split_prompt(text)
    word_ranks = ranks(prompt.words)
    if is_unreadable(prompt.instruction, prompt.words, word_ranks.count(UNLISTED)):
        return _Turn(Task.UNKNOWN, {"unreadable": 1.0})

    numbers = count_numbers(prompt.words)
    if 0 < len(prompt.material) < 300:
        numbers += count_numbers(words(prompt.material))
    facts = facts_of(prompt, numbers)
    # In a question, "112 pages" is a fact and not a length to write.
    length = 0 if "quantity" in facts and "wanted" not in facts else requested_words(prompt)
    if length >= _LONG_ANSWER_WORDS:
        facts.add("long_answer")
    task = pick_task(facts)
    features = measure(prompt, task, facts, word_ranks, numbers, length)

    if task is Task.UNKNOWN:
        return _Turn(task, features, follows=True, bare="terse" in facts)
    if "material" in facts or task in _STANDS_ALONE:
        return _Turn(task, features)
    if task is Task.CHAT:
        # "Thanks" closes a request. "OK" and "thanks, go on" keep it open.
        follows = "go_on" in facts or "assent" in facts
        return _Turn(task, features, follows, bare=follows)
    follows = "go_on" in facts or "refers_back" in facts or len(prompt.words) <= 3
    return _Turn(task, features, follows and (task is Task.QA or "compact" in facts))


def _continue(earlier: _Turn, turn: _Turn) -> _Turn:
    """A follow-up is at least as hard as the request that it continues."""
    if turn.bare:
        asked = {name: v for name, v in turn.features.items() if name in _ASKED_OF_THE_ANSWER}
        return _Turn(earlier.task, earlier.features | asked)
    if earlier.task is Task.CHAT and turn.task is Task.UNKNOWN:
        return turn  # a greeting is no evidence that what follows it is easy
    if earlier.task is Task.UNKNOWN and turn.task is not Task.UNKNOWN and turn.task is not Task.QA:
        return turn
    task = earlier.task
    if turn.task is not Task.UNKNOWN and BASES[turn.task] > BASES[task]:
        task = turn.task
    features = earlier.features | turn.features
    for name in earlier.features.keys() & turn.features.keys():
        features[name] = max(earlier.features[name], turn.features[name])
    return _Turn(task, features)


_ASKED_OF_THE_ANSWER = frozenset({"detailed", "step_by_step", "long_answer", "strict_form"})
