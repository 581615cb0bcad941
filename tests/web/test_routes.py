import json
import uuid

import httpx
import pytest

from greenroute.errors import StoreError
from greenroute.store.conversations import Conversations

EASY = "What is the capital of Australia?"
HARD = "Design a distributed database and prove that its consensus protocol is safe."
SECRET = "Tr0ub4dor&3-zebra"


class Chat:
    """Keeps the history between calls, as the page does."""

    def __init__(self, url):
        self.http = httpx.Client(base_url=url, trust_env=False, timeout=30)
        self.id = uuid.uuid4().hex
        self.history = []

    def post(self, prompt, **fields):
        ids = {"conversation_id": self.id, "turn_id": uuid.uuid4().hex}
        body = {"prompt": prompt, "history": self.history} | ids | fields
        return self.http.post("/app/chat", json=body)

    def ask(self, prompt, **fields):
        lines = self.post(prompt, **fields).raise_for_status().text.splitlines()
        *self.events, ended, self.saved = (json.loads(line) for line in lines if line)
        self.history.append(ended["turn"])
        return ended["turn"]

    def stored(self):
        return self.http.get(f"/app/conversations/{self.id}")


@pytest.fixture
def chat(server):
    return Chat(server)


def on_disk(settings):
    return b"".join(path.read_bytes() for path in settings.home.glob("*.db*"))


def test_the_page_forbids_inline_code_and_other_hosts(chat):
    policy = chat.http.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy and "http" not in policy and "*" not in policy
    assert chat.http.head("/").status_code == 200
    assert chat.http.get("/static/%2e%2e/page.py").status_code == 404


def test_a_saved_turn_reopens_as_it_was_shown(chat, ollama):
    ollama.reply("It is Sydney, I think.", logprobs=-3.0)
    turn = chat.ask(EASY)
    assert (turn["draft"], turn["side"]) == ("It is Sydney, I think.", "cloud")
    assert chat.stored().json() == {"id": chat.id, "title": EASY, "turns": [turn]}


def test_local_only_history_keeps_hard_prompts_and_retries_local(chat, ollama, gemini):
    chat.ask("Say hello to my diary.", mode="local")
    assert chat.ask(HARD)["report"]["override"]["id"] == "private_history"
    ollama.reply(fault="cut", after=2)
    assert chat.ask(EASY)["error"]
    refused = chat.post(EASY, mode="cloud")
    assert (refused.status_code, refused.json()["error"]["code"]) == (403, "needs_consent")
    assert gemini.requests == []


def test_answers_that_read_local_only_turns_are_left_out_with_them(chat, ollama, gemini):
    chat.ask("Say hello to my diary.", mode="local")
    ollama.reply("You mentioned your diary.")
    chat.ask("What did I mention?")
    chat.ask(EASY, mode="cloud", private_turns="omit")
    assert "diary" not in json.dumps(gemini.requests)
    assert chat.ask(HARD)["side"] == "local"


def test_consent_sends_the_history_and_frees_later_turns(chat, gemini):
    chat.ask("Say hello to my diary.", mode="local")
    chat.ask(EASY, mode="cloud", private_turns="send")
    assert "diary" in json.dumps(gemini.requests[0])
    assert chat.ask(HARD)["side"] == "cloud"


def test_consent_that_the_cloud_never_received_does_not_last(chat, gemini):
    chat.ask("Say hello to my diary.", mode="local")
    gemini.always(status=500)
    chat.ask(EASY, mode="cloud", private_turns="send")
    assert chat.post(EASY, mode="cloud").status_code == 403


def test_a_secret_is_shown_but_never_stored(chat, ollama, settings):
    ollama.reply(f"I will remember {SECRET} for you.")
    turn = chat.ask(f"Remember that my password is {SECRET}")
    assert SECRET in turn["answer"] and turn["local_only"]
    assert "[masked]" in chat.stored().json()["title"]
    chat.http.get("/v1/stats")
    assert SECRET[:9].encode() not in on_disk(settings)


def test_deleting_removes_the_text_from_disk_and_keeps_the_vote(chat, settings):
    turn = chat.ask("What is the capital of Quuxland?", mode="local")
    chat.http.post("/v1/feedback", json={"id": turn["report"]["id"], "rating": "up"})
    assert b"Quuxland" in on_disk(settings)
    assert chat.http.delete(f"/app/conversations/{chat.id}").status_code == 204
    assert chat.stored().status_code == 404
    assert b"Quuxland" not in on_disk(settings)
    assert chat.http.get("/v1/stats").json()["thumbs"] == {"up": 1, "down": 0}


def test_chat_keeps_its_context_with_storing_off(serve, ollama, settings):
    chat = Chat(serve(store_text=False))
    chat.ask("What is the capital of Quuxland?", mode="local")
    chat.ask("And of France?", mode="local")
    assert "Quuxland" in json.dumps(ollama.requests[-1])
    assert chat.stored().status_code == 404
    assert b"Quuxland" not in on_disk(settings)


def test_a_failing_database_is_reported_after_the_answer(chat, ollama, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(Conversations, "save", fail)
    assert chat.ask(EASY)["answer"] == ollama.TEXT
    assert chat.saved["problem"] == "The disk is full."


def test_a_failed_regeneration_leaves_the_saved_answer(chat, ollama):
    turn = chat.ask(EASY, mode="local")
    chat.history.clear()
    ollama.reply(fault="cut", after=1)
    assert chat.ask(EASY, mode="local", turn_id=turn["id"], replaces=True)["error"]
    assert chat.stored().json()["turns"] == [turn]


def test_a_long_chat_drops_its_oldest_turns_only_where_it_must_stay_local(chat, ollama, gemini):
    long = [{"prompt": f"Note {n}.", "answer": "Some more words. " * 60} for n in range(40)]
    chat.history = list(long)
    forgotten = chat.ask(EASY, mode="local")["forgotten"]
    assert 0 < forgotten < 40
    assert ollama.requests[-1]["messages"][0]["content"] == f"Note {forgotten}."
    chat.history = list(long)
    assert "forgotten" not in chat.ask(EASY)
    assert "Note 0." in json.dumps(gemini.requests[-1])


def test_the_hint_calls_no_model_and_logs_nothing(chat, ollama, gemini):
    hints = [chat.http.post("/app/hint", json={"prompt": p}).json() for p in (EASY, HARD)]
    assert [hint["route"] for hint in hints] == ["local", "cloud"]
    assert gemini.requests == [] and not any(body.get("messages") for body in ollama.requests)
    assert chat.http.get("/v1/stats").json()["requests"] == 0


def test_bad_input_is_a_client_error(chat):
    replies = [
        chat.post(""),
        chat.post(EASY, conversation_id="../x"),
        chat.post(EASY, mode="other"),
        chat.http.get("/app/conversations", params={"offset": -1}),
        chat.http.get("/app/conversations/%00"),
        chat.http.get("/app/dashboard", params={"days": 10**12}),
        chat.http.get("/app/images/abc"),
        chat.http.patch(f"/app/conversations/{chat.id}", json={"title": "No such chat"}),
    ]
    assert [400 <= reply.status_code < 500 for reply in replies] == [True] * len(replies)
