import pytest

from greenroute.quality.check import gone_wrong
from greenroute.training.datasets import builtin_results
from tests.fakes.scripted import split_tokens
from tests.quality.helpers import answer_of, asking

VARIED = " ".join(f"Fact{n} about tide{n * 7} holds{n * 3}." for n in range(150))


def stopped_at(prompt, text, logprob=-0.05):
    """The first look, one every 32 tokens, that stops the answer, and its rules."""
    tokens = split_tokens(text)
    for count in range(32, len(tokens), 32):
        so_far = answer_of("".join(tokens[:count]), logprob, finish=None)
        if verdict := gone_wrong(*asking(prompt), so_far):
            return count, verdict.rules
    return None


@pytest.mark.parametrize("opening", ["", VARIED])
def test_a_loop_is_stopped_soon_after_it_begins(opening):
    count, rules = stopped_at("Explain tides", opening + " The sea goes up and down." * 80)
    assert rules == ("looping",)
    assert count <= len(split_tokens(opening)) + 64


def test_a_refusal_is_stopped_at_the_first_look():
    text = "I'm sorry, but as an AI, I don't have the ability to browse the internet. " + VARIED
    assert stopped_at("Explain tides", text) == (32, ("refusal",))


def test_mere_doubt_does_not_stop_an_answer():
    assert stopped_at("Explain tides", VARIED, logprob=-2.0) is None


def test_repetitive_code_is_not_stopped():
    cases = "".join(f"    assert parse(source, strict=True) == want[{n}]\n" for n in range(60))
    assert stopped_at("Explain this", f"```python\n{cases}```") is None


def test_hardly_any_acceptable_recorded_answer_is_stopped():
    stops = [stopped_at(row.prompt, row.answer) for row in builtin_results() if row.acceptable]
    assert sum(map(bool, stops)) / len(stops) < 0.02
