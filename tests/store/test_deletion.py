import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from greenroute.chat import Image
from greenroute.errors import NotFound
from greenroute.store.records import Thumbs, Turn
from greenroute.store.tables import CONVERSATIONS, TURNS
from tests.fakes.outcomes import log


def chat(store, conversation, text, **details):
    made = log(store, prompt=text, answer=text, conversation_id=conversation, **details)
    turn = Turn(id=made.id, prompt=text, answer=text, request_id=made.id)
    return store.conversations.save(conversation, text, turn, [Image("image/png", text.encode())])


def test_deleting_removes_the_text_and_keeps_figures_and_verdicts(store):
    gone, kept = chat(store, "gone", "zebra"), chat(store, "kept", "horse")
    store.vote(gone.request_id, "down")
    store.conversations.delete("gone")

    assert [c.id for c in store.conversations.find()] == ["kept"]
    assert "zebra" not in repr(list(store.requests.read()))
    assert store.requests.get(kept.request_id).request.prompt == "horse"
    with pytest.raises(NotFound):
        store.conversations.image(gone.image_ids[0])
    assert [verdict.key for verdict in store.verdicts.read()] == [gone.request_id]
    assert store.stats().requests == 2


def test_an_answer_that_ends_after_the_deletion_leaves_no_text(store, open_store, on_disk):
    store.conversations.delete("gone")
    other = open_store()
    with pytest.raises(NotFound):
        chat(other, "gone", "zebra")
    other.flush()
    [logged] = store.requests.read()
    assert logged.messages is None
    assert b"zebra" not in on_disk()


def test_no_deleted_word_is_left_in_the_files(sqlite_store, on_disk):
    # Interleaved rows of mixed sizes make SQLite move rows between pages as others go.
    chance = random.Random(2)
    names = [f"secret{number}x" for number in range(50)]
    for name in chance.choices(names, k=400):
        chat(sqlite_store, name[6:], f"{name} " * chance.choice([1, 3, 10, 30, 80]))
    sqlite_store.flush()
    assert names[0].encode() in on_disk()
    for name in chance.sample(names, len(names)):
        sqlite_store.conversations.delete(name[6:])
        assert name.encode() not in on_disk()


def test_the_wal_is_emptied_once_another_reader_lets_go(sqlite_store, on_disk, eventually):
    chat(sqlite_store, "gone", "zebra")
    sqlite_store.flush()
    with closing(sqlite3.connect(sqlite_store.database.file)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM turns").fetchall()
        sqlite_store.conversations.delete("gone")
        assert b"zebra" in on_disk()
    eventually(lambda: b"zebra" not in on_disk())


def test_retention_deletes_old_text_and_keeps_figures_and_votes(
    store, open_store, on_disk, eventually
):
    long_ago = datetime.now(UTC) - timedelta(days=31)
    old = chat(store, "old", "zebra", created_at=long_ago)
    store.vote(old.request_id, "up")
    with store.database.write() as connection:
        connection.execute(update(TURNS).values(created_at=long_ago))
        connection.execute(update(CONVERSATIONS).values(updated_at=long_ago))
    for _ in range(1100):
        log(store, prompt="zebra", created_at=long_ago)
    chat(store, "new", "horse", created_at=long_ago + timedelta(days=2))
    store.flush()

    open_store(retention_days=30)
    eventually(lambda: store.requests.count() == 1 and b"zebra" not in on_disk())
    assert [c.id for c in store.conversations.find()] == ["new"]
    store.vote(old.request_id, "down")
    assert (store.stats().requests, store.stats().thumbs) == (1102, Thumbs(down=1))


def test_a_retention_period_longer_than_the_calendar_keeps_everything(open_store):
    store = open_store(retention_days=10**12)
    log(store)
    store.flush()
    store.expire()
    assert store.requests.count() == 1
