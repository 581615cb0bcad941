import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroute.web.history import NeedsConsent, PastTurn, Question
from greenroute.web.turns import title_for

OPEN = PastTurn("open", "answer")
PRIVATE = PastTurn("private", "answer", local_only=True)
SHARED = PastTurn("shared", "answer", shared=True)


def prompts(question):
    return [message.text for message in question.request().messages if message.role == "user"]


def test_the_cloud_is_refused_local_only_history_without_consent():
    with pytest.raises(NeedsConsent):
        Question(prompt="now", history=(PRIVATE, OPEN), mode="cloud").request()


def test_consent_covers_the_turns_before_it_and_not_those_after():
    assert not Question(prompt="now", history=(PRIVATE, SHARED)).private_history
    assert Question(prompt="now", history=(PRIVATE, SHARED, PRIVATE)).private_history


def test_a_turn_with_no_answer_is_not_history():
    question = Question(prompt="now", history=(PastTurn("failed", local_only=True), OPEN))
    assert prompts(question) == ["open", "now"]
    assert not question.private_history


@given(
    st.lists(st.sampled_from([OPEN, PRIVATE])).map(tuple),
    st.sampled_from(["auto", "local", "cloud"]),
    st.sampled_from(["keep", "omit"]),
)
def test_without_consent_a_local_only_turn_is_flagged_or_absent(history, mode, private_turns):
    question = Question(prompt="now", history=history, mode=mode, private_turns=private_turns)
    try:
        sent = prompts(question)
    except NeedsConsent:
        assert mode == "cloud" and PRIVATE in history
        return
    assert question.private_history == ("private" in sent)
    assert sent.count("open") == history.count(OPEN)


@given(st.text())
def test_a_title_is_one_short_line(prompt):
    title = title_for(prompt)
    assert 0 < len(title) <= 61
    assert len(title.splitlines()) == 1
