import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, example, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from msgspec.structs import replace

from greenroute.chat import Answer, Image, Message, Side, ToolCall
from greenroute.errors import NotFound, StoreError
from greenroute.quality.types import AnswerCheck
from greenroute.store import Store
from greenroute.store.ids import age_seconds, new_request_id
from greenroute.store.records import Source, Verdict
from tests.fakes.outcomes import log, outcome


def ids(store, **filters):
    store.flush()
    return [logged.outcome.id for logged in store.requests.read(**filters)]


@pytest.mark.parametrize("way", ["local", "cloud", "retried", "failed"])
def test_a_request_comes_back_as_it_was_logged(store, way):
    call = ToolCall("call_cloud_1", "weather", {"city": ["Oslo", 1]}, b"\x00\xff")
    messages = (
        Message("user", "Weather?"),
        Message("assistant", tool_calls=(call,)),
        Message("tool", "Rain", tool_call_id=call.id, tool_name="weather"),
    )
    made = outcome(way, features={"numbers": 2.0})
    store.log(made, messages)
    store.flush()
    logged = store.requests.get(made.id)
    assert (logged.outcome, logged.request.messages) == (made, messages)
    assert logged.local_text == {"local": "Canberra.", "retried": "Sydney."}.get(way)


def test_tokens_and_images_are_left_out(store):
    image = Image("image/png", b"pixels")
    answer = Answer("[masked]", "stop", images=(image,), tokens=("hunter", "2"), logprobs=(-1, -2))
    made = replace(outcome(), answer=answer)
    store.log(made, [Message("user", "Look", (image,))])
    store.flush()
    logged = store.requests.get(made.id)
    assert logged.outcome.answer == Answer("[masked]", "stop")
    assert logged.messages == (Message("user", "Look"),)


@hypothesis_settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(exclude_categories=())))
@example("a\x00b")
@example("half \ud83d of a pair, then \x00 and \\u0000")
@example("'); DROP TABLE requests; -- %s :name ?")
def test_any_text_is_kept_and_only_lone_surrogates_change(store, text):
    made = log(store, prompt=text, answer=text, local_model=text, conversation_id=text)
    store.flush()
    logged = store.requests.get(made.id)
    expected = re.sub("[\ud800-\udfff]", "\ufffd", text)
    assert (logged.request.prompt, logged.outcome.answer.text) == (expected, expected)
    with pytest.raises(NotFound):
        store.requests.get(text)


def test_requests_reach_the_database_unasked(store, eventually):
    log(store)
    eventually(lambda: store.requests.count() == 1)


def test_closing_writes_what_was_waiting(settings, open_store):
    with Store(settings) as first:
        made = [log(first).id for _ in range(1100)]
    assert ids(open_store()) == made


def test_with_text_off_no_word_is_stored_and_votes_still_teach(open_store, on_disk):
    store = open_store(store_text=False)
    made = outcome(
        "retried",
        answer="zebra",
        draft="zebra",
        notice="It left out 'zebra'.",
        error="zebra",
        answer_check=AnswerCheck(False, ("It left out 'zebra'.",), ("key_terms",), 0.9),
    )
    made = replace(made, attempts=tuple(replace(a, error="zebra") for a in made.attempts))
    store.log(made, [Message("user", "zebra")])
    assert store.vote(log(store, prompt="zebra", answer="zebra").id, "down").teaches
    logged = store.requests.get(made.id)
    assert "zebra" not in repr(logged)
    assert b"zebra" not in on_disk()
    assert (logged.request, logged.local_text) == (None, None)
    assert logged.outcome.answer_check.rules == ("key_terms",)
    assert ids(store, with_text=True) == []


def test_readers_filter_the_log(store):
    now = datetime.now(UTC)
    old = log(store, created_at=now - timedelta(days=3), local_model="other")
    cloud, retried, failed = (log(store, way) for way in ("cloud", "retried", "failed"))
    title = log(store, background=True)
    store.verdicts.add([Verdict.on(retried, Source.JUDGE, False, now, 2)])

    assert ids(store) == [old.id, cloud.id, retried.id, failed.id]
    assert ids(store, background=True) == [title.id]
    assert ids(store, served_by=Side.CLOUD) == [cloud.id, retried.id]
    assert ids(store, local_model="other") == [old.id]
    assert ids(store, since=now - timedelta(days=1), limit=1) == [cloud.id]
    assert ids(store, since=now, newest_first=True) == [failed.id, retried.id, cloud.id]
    assert ids(store, since=now + timedelta(days=1)) == []
    assert ids(store, tried_local=True, without_verdict=Source.JUDGE) == [old.id, failed.id]
    assert ids(store, newest_first=True, limit=2) == [failed.id, retried.id]
    assert store.requests.latest_id() == retried.id
    assert store.requests.find([cloud.id, "unknown"]).keys() == {cloud.id}


def test_reading_backwards_crosses_pages(store):
    made = [log(store).id for _ in range(600)]
    assert ids(store, newest_first=True) == made[::-1]


def test_a_row_that_can_never_be_written_does_not_hold_up_the_rest(store):
    first = log(store)
    store.log(first, [])  # the same id again
    log(store, tokens=10**30)
    log(store, features={"not JSON": object()})
    last = log(store)
    assert ids(store) == [first.id, last.id]
    assert (store.stats().requests, store.lost, store.problem) == (2, 3, None)


def test_a_damaged_record_is_a_store_error(store):
    made = log(store)
    store.flush()
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE requests SET outcome = '{}'")
    with pytest.raises(StoreError, match="damaged record"):
        store.requests.get(made.id)


def test_ids_sort_by_time_and_tell_their_age():
    hour_ago = new_request_id(datetime.now(UTC).timestamp() - 3600)
    assert hour_ago < new_request_id()
    assert age_seconds(hour_ago) >= 3600
    assert age_seconds("chatcmpl-someone-elses") is None
