import pytest
from msgspec.structs import replace

from greenroute.chat import Image
from greenroute.errors import NotFound
from greenroute.store.records import Turn
from tests.fakes.outcomes import log

PICTURE = Image("image/png", b"\x89PNG\x00pixels")


def test_a_conversation_reopens_with_its_votes_and_images(store):
    first = Turn(id="b", prompt="Hi\x00", answer="Hello", local_only=True, details={"x": [1]})
    second = Turn(id="a", prompt="Draw", draft="No", request_id=log(store).id)
    store.conversations.save("c", "Greeting", first)
    second = store.conversations.save("c", "Ignored", second, [PICTURE])
    store.vote(second.request_id, "down")

    conversation, turns = store.conversations.open("c")
    assert conversation.title == "Greeting"
    assert turns == [first, replace(second, rating="down")]
    assert store.conversations.image(turns[1].image_ids[0]) == PICTURE


def test_a_regenerated_turn_keeps_its_place_and_drops_its_images(store):
    old = store.conversations.save("c", "", Turn(id="1", prompt="Draw"), [PICTURE])
    store.conversations.save("c", "", Turn(id="2", prompt="Thanks"))
    store.conversations.save("c", "", Turn(id="1", prompt="Draw again"))
    assert [turn.prompt for turn in store.conversations.open("c")[1]] == ["Draw again", "Thanks"]
    with pytest.raises(NotFound):
        store.conversations.image(old.image_ids[0])


def test_the_last_used_comes_first_and_renaming_is_not_use(store):
    for number, name in enumerate("abca"):
        store.conversations.save(name, name, Turn(id=str(number), prompt=""))
    store.conversations.rename("b", "Bee \ud800")
    assert [c.title for c in store.conversations.find()] == ["a", "c", "Bee \ufffd"]
    assert [c.id for c in store.conversations.find(limit=1, offset=1)] == ["c"]


def test_search_is_literal_and_ignores_case_in_any_script(store):
    store.conversations.save("tax", "Impôts", Turn(id="1", prompt='Is "5%" right?'))
    store.conversations.save("trip", "Trip", Turn(id="1", prompt="", answer="x" * 99 + " Москва"))
    for query, expected in {
        "IMPÔTS": ["tax"],
        '"5%"': ["tax"],
        "МОСКВА": ["trip"],
        "i": ["trip", "tax"],
        **{miss: [] for miss in ("_", ".*", "\\", "prompt", "\x00")},
    }.items():
        assert [c.id for c in store.conversations.find(query)] == expected, query
    assert store.conversations.find("москва")[0].snippet == "…" + "x" * 49 + " Москва"


def test_unknown_conversations_are_not_found(store):
    with pytest.raises(NotFound):
        store.conversations.open("no\x00ne")
    with pytest.raises(NotFound):
        store.conversations.rename("none", "Title")


def test_with_text_off_nothing_is_saved(open_store):
    store = open_store(store_text=False)
    store.conversations.save("c", "Title", Turn(id="1", prompt="Hi"), [PICTURE])
    assert store.conversations.find() == []
