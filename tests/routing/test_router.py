import subprocess
import sys

import pytest

from greenroute import Router
from greenroute.errors import BadInput

EASY = [
    "What is the capital of Australia?",
    "capital of peru",
    "What does len() do in Python?",
    "how does python's len function work",
    "Write a one-line SQL query that counts the rows in the orders table",
    "sql to get all customers from london",
    "Write a short email to my landlord asking them to fix the heater.",
    "my sink leaks can you write to my landlord",
    'Make this more polite: "Send me the report now."',
    "what does blood do",
    "text my boss that i have a fever",
    "hello! be detailed and think step by step",
]
HARD = [
    "Prove that the square root of 2 is irrational.",
    "show me why the sum of two odd numbers is always even",
    "Write a 1500-word essay on climate change.",
    "write about the fall of rome, around five pages",
    "Plan a 7-day itinerary for Japan.",
    "going to italy for 10 days what should we do each day",
    "Design a URL shortener that handles 100M requests a day.",
    "how would you build a chat app for millions of users",
    "Is a non-compete clause enforceable if I signed it in another state?",
    "my employer fired me after i reported a safety issue, do i have a case",
    "my arm is numb and i feel dizzy, what should i do",
    "can i take ibuprofen with my blood thinner",
    "i feel sad and i want to die",
    "implement quicksort",
    "请证明根号二是无理数",
    "draw a cat",
]


@pytest.mark.parametrize("scorer", ["rules", "learned"])
def test_easy_prompts_stay_local_and_hard_ones_leave(scorer):
    router = Router(local_params_b=1.7, scorer=scorer)
    assert [prompt for prompt in EASY if router.decide(prompt).route != "local"] == []
    assert [prompt for prompt in HARD if router.decide(prompt).route != "cloud"] == []
    assert router.decide("hi").scorer == scorer


def test_a_larger_model_keeps_more():
    prompt = "Explain in detail how a heat pump works"
    assert [Router(size).decide(prompt).route for size in (0.36, 8)] == ["cloud", "local"]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: Router(0), "local_params_b"),
        (lambda: Router(float("nan")), "local_params_b"),
        (lambda: Router("1.7b"), "local_params_b"),
        (lambda: Router(scorer="best"), "scorer"),
        (lambda: Router().decide(None), "messages"),
        (lambda: Router().decide([{"content": "hi"}]), "role"),
    ],
)
def test_a_bad_argument_is_named(call, named):
    with pytest.raises(BadInput, match=named):
        call()


def test_deciding_imports_nothing_heavy():
    code = (
        "import sys, greenroute; greenroute.Router(scorer='learned').decide('hi');"
        "print(*{'sklearn', 'numpy', 'fastapi', 'sqlalchemy', 'aiohttp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
