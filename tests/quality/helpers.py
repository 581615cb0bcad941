"""Requests and answers for the answer check's tests."""

from greenroute.chat import Answer, ChatRequest, Message
from greenroute.quality.check import check_answer
from greenroute.quality.profile import shipped_profile
from greenroute.routing.signals import read_signals
from greenroute.routing.types import LocalModel, Signals
from tests.fakes.scripted import split_tokens

MEASURED = shipped_profile(LocalModel("smollm2:1.7b", 1.71))
UNMEASURED = shipped_profile(LocalModel("llama3.2:3b", 3.2))


def answer_of(text, logprob=-0.05, finish="stop", unsure=None, **fields):
    """`unsure` gives some words a log-probability of their own."""
    if logprob is None:
        return Answer(text, finish, **fields)
    tokens = tuple(split_tokens(text))
    logprobs = tuple((unsure or {}).get(token.strip(), logprob) for token in tokens)
    return Answer(text, finish, tokens=tokens, logprobs=logprobs, **fields)


def asking(prompt, task=None, **fields):
    """A request and its signals. Naming the task keeps a test apart from the router's rules."""
    request = ChatRequest((Message("user", prompt),), **fields)
    return request, Signals(task, 0, {}) if task else read_signals(request)


def check(prompt, answer, task=None, profile=MEASURED, **fields):
    answer = answer_of(answer) if isinstance(answer, str) else answer
    return check_answer(*asking(prompt, task, **fields), answer, profile)
