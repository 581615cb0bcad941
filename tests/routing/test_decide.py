import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from greenroute.chat import ChatRequest, Message
from greenroute.routing.decide import decide
from greenroute.routing.limits import baseline_limit, shipped_limits
from greenroute.routing.scorers import RULES, load_learned
from greenroute.routing.signals import read_signals
from greenroute.routing.types import CheckId, Device, LocalModel, Signals, Task

MODEL = LocalModel("small", 1.7, memory_bytes=2_000_000_000)
LIMITS = shipped_limits(1.7)
EASY = Signals(Task.QA, 10, {})
LEARNED, _ = load_learned()


def run(signals=None, model=None, **device):
    signals = structs.replace(EASY, **signals or {})
    return decide(signals, structs.replace(MODEL, **model or {}), Device(**device), LIMITS, RULES)


def failed(decision):
    return [check.id for check in decision.checks if not check.passed]


@pytest.mark.parametrize(
    ("changes", "check", "said"),
    [
        ({"signals": {"has_images": True}}, "task_type", "see images"),
        ({"signals": {"has_tools": True}}, "task_type", "call tools"),
        ({"low_spec": True}, "device_mode", "low-spec"),
        ({"battery_percent": 19, "plugged_in": False}, "battery", "19%"),
        ({"signals": {"input_tokens": 1501}}, "input_length", "1,501"),
        (
            {"signals": {"input_tokens": 900}, "model": {"context_tokens": 1024}},
            "input_length",
            "512",
        ),
        ({"signals": {"task": Task.LONG_FORM}}, "complexity", "above"),
        ({"available_bytes": 1_500_000_000}, "memory", "1.5 GB"),
    ],
)
def test_each_check_sends_to_the_cloud_and_says_why(changes, check, said):
    decision = run(**changes)
    assert (decision.route, failed(decision)) == ("cloud", [check])
    assert said in decision.reason


@pytest.mark.parametrize(
    "changes",
    [
        {"battery_percent": 20, "plugged_in": False},
        {"battery_percent": 1, "plugged_in": True},
        {"signals": {"input_tokens": 1500}},
        {"available_bytes": 0, "model": {"loaded": True}},
        {
            "signals": {"has_images": True, "has_tools": True},
            "model": {"vision": True, "tools": True},
        },
    ],
)
def test_the_edge_of_each_check_passes(changes):
    assert run(**changes).route == "local"


def test_the_first_failure_is_the_reason_and_all_are_reported():
    decision = run({"task": Task.IMAGE}, low_spec=True, available_bytes=0)
    assert failed(decision) == ["task_type", "device_mode", "complexity", "memory"]
    assert "draw" in decision.reason


def test_an_unclassified_request_is_never_local_whatever_the_limit():
    unread = read_signals(ChatRequest.of("東京はどこですか"))
    decision = decide(unread, MODEL, Device(), dict.fromkeys(Task, 1.0), RULES)
    assert failed(decision) == ["confidence"]
    assert "language" in decision.reason


def test_the_baseline_follows_the_models_size():
    assert [baseline_limit(size) for size in (1, 3, 7)] == [0.35, 0.5, 0.6]


@given(st.floats(0.01, 2000), st.floats(1, 50))
def test_a_larger_model_never_has_a_lower_limit(size, factor):
    small, large = shipped_limits(size), shipped_limits(size * factor)
    assert all(0 < small[task] <= large[task] < 1 for task in Task)


FRAGMENTS = st.sampled_from(
    [
        *"\"'`\n:.?>(“字\ud800\x00",
        "```",
        "<text>",
        "write a ",
        "essay ",
        "this ",
        "9",
        "words ",
        "x=",
        "yes ",
    ]
)
TEXT = st.text() | st.builds(
    lambda parts, repeats: "".join(parts) * repeats, st.lists(FRAGMENTS), st.sampled_from([1, 200])
)
MESSAGES = st.builds(
    Message, st.sampled_from(["system", "user", "user", "assistant", "tool"]), TEXT
)


@given(st.lists(MESSAGES, max_size=4), st.sampled_from([RULES, LEARNED]))
def test_any_request_gets_a_whole_and_consistent_decision(messages, scorer):
    signals = read_signals(ChatRequest(tuple(messages)))
    decision = decide(signals, MODEL, Device(), LIMITS, scorer)
    assert [check.id for check in decision.checks] == list(CheckId)
    assert all(None not in (check.value, check.threshold) for check in decision.checks)
    assert (decision.route == "local") == (failed(decision) == [])
    assert 0 < decision.complexity <= 1
    assert sum(part.value for part in decision.parts) == pytest.approx(decision.complexity)
    assert signals.features.keys() <= scorer.weights.keys()
