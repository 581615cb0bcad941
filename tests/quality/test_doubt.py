import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroute.chat import Answer, Sampling
from greenroute.quality.check import gone_wrong
from greenroute.quality.evidence import CAUSES
from greenroute.quality.profile import CLEAR_DOUBT, logistic, shipped_profile
from greenroute.routing.types import LocalModel, Task
from tests.quality.helpers import MEASURED, UNMEASURED, answer_of, asking, check

RIGHT = [
    ("What is the capital of Australia?", "Canberra"),
    ("What is the capital of Australia?", "The capital of Australia is Canberra."),
    ("what does len() do in python", "It returns the number of items in a list or a string."),
    ("One-line SQL query to count the users", "```sql\nSELECT COUNT(*) FROM users;\n```"),
    (
        "Write a short email to my landlord about the heating",
        "Dear Ms Reyes,\n\nThe heating has been off since Monday. Could you send someone to look "
        "at it this week?\n\nThank you,\nAlex",
    ),
    ("hello", "Hello! How can I help you today?"),
    ("Translate to French: good morning", "Bonjour"),
    ("What is 6 times 7?", "42"),
]
QUESTION = "Who designed the harbour bridge at Tromvik?"
INVENTED = "The bridge was designed by Anders Holm and Petra Vik, and it opened in 1931."
GUESSES = {"Anders": -2.4, "Holm": -2.0, "Petra": -2.2, "Vik": -1.6, "1931": -1.5}
UNSURE_SIGNALS = ("unsure_facts", "guessed_facts", "shaky_passage")


@pytest.mark.parametrize(("prompt", "text"), RIGHT)
@pytest.mark.parametrize("profile", [MEASURED, UNMEASURED], ids=["measured", "unmeasured"])
def test_confidence_passes_and_guessing_fails_on_any_model(prompt, text, profile):
    assert check(prompt, answer_of(text, -0.3), profile=profile).passed
    assert not check(prompt, answer_of(text, -2.5), profile=profile).passed


@pytest.mark.parametrize(("prompt", "text"), RIGHT[1:6])
def test_one_hesitation_over_wording_does_not_fail_a_right_answer(prompt, text):
    wording = dict.fromkeys(["The", "It", "SELECT", "Could", "help"], -0.9)
    assert check(prompt, answer_of(text, -0.1, unsure=wording)).passed


def test_unsure_names_fail_and_the_reason_says_so():
    verdict = check(QUESTION, answer_of(INVENTED, unsure=GUESSES))
    assert (verdict.passed, verdict.rules) == (False, ())
    assert any(CAUSES[name] in verdict.reasons[0] for name in UNSURE_SIGNALS)
    assert logistic(sum(part.value for part in verdict.parts)) == pytest.approx(verdict.doubt)


def test_names_that_the_request_supplied_are_not_held_against_the_answer():
    answer = answer_of(INVENTED, unsure=GUESSES)
    supplied = check(f"{QUESTION} Anders Holm and Petra Vik, in 1931?", answer, Task.QA)
    assert "unsure_facts" not in {part.name for part in supplied.parts}
    assert supplied.doubt < check(QUESTION, answer, Task.QA).doubt


def test_names_that_were_to_be_made_up_are_not_doubted_as_facts():
    answer = answer_of("Try Captain Marmalade or Sir Biscuit.", unsure={"Marmalade": -3, "Sir": -3})
    made_up = check("Suggest names for my cat", answer, Task.BRAINSTORM)
    recalled = check("Suggest films with a cat", answer, Task.BRAINSTORM)
    assert made_up.doubt < recalled.doubt / 1.5


def test_without_log_probabilities_only_the_hard_rules_run():
    verdict = check(QUESTION, answer_of(INVENTED, None))
    assert (verdict.passed, verdict.doubt) == (True, None)


@pytest.mark.parametrize(
    "unfitted",
    [
        {"profile": UNMEASURED},
        {"sampling": Sampling(temperature=0.8)},
        {"sampling": Sampling(repeat_penalty=1.2)},
    ],
)
def test_only_clear_doubt_fails_where_nothing_was_measured(unfitted):
    answer = answer_of(INVENTED, unsure={word: value / 2 for word, value in GUESSES.items()})
    assert not check(QUESTION, answer, sampling=Sampling(temperature=0)).passed
    verdict = check(QUESTION, answer, **unfitted)
    assert (verdict.passed, verdict.threshold) == (True, CLEAR_DOUBT)


def test_only_the_measured_model_gets_the_fitted_thresholds():
    assert shipped_profile(LocalModel("SmolLM2:latest", 1.71)).calibrated
    assert not shipped_profile(LocalModel("smollm2:360m", 0.36)).calibrated
    assert not shipped_profile(LocalModel("qwen3:1.7b", 1.7)).calibrated


def test_every_shipped_weight_that_raises_doubt_can_be_explained():
    assert set(MEASURED.weights) == set(MEASURED.thresholds) == set(Task)
    for weights in MEASURED.weights.values():
        assert {name for name, weight in weights.items() if weight > 0} <= set(CAUSES)


@given(
    task=st.sampled_from(Task),
    sure=st.floats(0, 3),
    extra=st.floats(0, 3),
    word=st.sampled_from(["The", "Anders", "opened", "1931"]),
)
def test_being_less_sure_of_a_word_never_lowers_the_doubt(task, sure, extra, word):
    before = check(QUESTION, answer_of(INVENTED, unsure={word: -sure}), task)
    after = check(QUESTION, answer_of(INVENTED, unsure={word: -sure - extra}), task)
    assert after.doubt >= before.doubt - 1e-9


PIECES = st.sampled_from(
    [
        *("list ", "3 ", "five ", "words ", "in ", "one sentence", "as JSON", "in French. ", ": "),
        *("\n1. ", "\n- ", "\n\n", "```", '"', "{", "}", "? ", ", ", "I can't help", "each "),
        *("0", " / ", " = ", "9" * 30, "Oslo", "é", "漢", "\ud800", "extract ", "answer ", "what "),
    ]
)
TEXT = st.lists(PIECES | st.text(max_size=4), max_size=30)


@given(
    prompt=TEXT.map("".join),
    tokens=TEXT,
    logprobs=st.lists(st.floats(), max_size=30),
    task=st.sampled_from(Task),
    finish=st.sampled_from(["stop", "length", None]),
)
def test_any_answer_gets_a_verdict_with_a_reason(prompt, tokens, logprobs, task, finish):
    answer = Answer("".join(tokens), finish, tokens=tuple(tokens), logprobs=tuple(logprobs))
    verdict = check(prompt, answer, task)
    assert verdict.reasons
    assert all(reason.endswith(".") for reason in verdict.reasons)
    assert verdict.doubt is None or 0 <= verdict.doubt <= 1
    assert all(math.isfinite(part.value) for part in verdict.parts)
    if gone_wrong(*asking(prompt, task), answer):
        assert not verdict.passed
