import sqlite3
from contextlib import closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.pipeline import EASY, HARD, REFUSAL


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server, trust_env=False, timeout=30) as opened:
        yield opened


def chat(client, prompt=EASY):
    body = {"model": "auto", "messages": [{"role": "user", "content": prompt}]}
    return client.post("/v1/chat/completions", json=body).raise_for_status().json()


def qa(client):
    return client.get("/v1/limits").json()["limits"]["qa"]


def test_health_says_which_back_ends_are_usable(serve):
    health = httpx.get(serve(gemini_api_key=None) + "/health", trust_env=False).json()
    assert (health["local"]["usable"], health["cloud"]["usable"]) == (True, False)
    assert "GEMINI_API_KEY" in health["cloud"]["detail"]


def test_stats_and_metrics_add_up_the_answers(client, ollama):
    ollama.reply(REFUSAL)
    reports = [chat(client, prompt)["greenroute"] for prompt in (EASY, EASY, HARD)]
    spent = sum(report["spent"]["energy_wh"] for report in reports)
    stats = client.get("/v1/stats").json()
    assert [stats[name] for name in ("requests", "local", "cloud", "retried")] == [3, 1, 2, 1]
    assert stats["saved"]["energy_wh"] == pytest.approx(3 * 0.24 - spent)
    metrics = {
        f.name: f.samples for f in text_string_to_metric_families(client.get("/metrics").text)
    }
    assert metrics["greenroute_spent_energy_wh"][0].value == pytest.approx(spent)
    assert sum(sample.value for sample in metrics["greenroute_requests"]) == 3


def test_a_vote_can_be_changed_and_withdrawn(client):
    before, id = qa(client), chat(client)["id"]
    moved = client.post("/v1/feedback", json={"id": id, "rating": "down"}).json()["moved"]
    assert moved["after"] == qa(client)["limit"] < before["limit"]
    client.post("/v1/feedback", json={"id": id, "rating": "up"})
    assert (qa(client)["up"], qa(client)["down"]) == (1, 0)
    client.post("/v1/feedback", json={"id": id, "rating": None})
    assert qa(client)["limit"] == before["limit"]


def test_bad_feedback_is_refused(client):
    assert client.post("/v1/feedback", json={"id": "nope", "rating": "up"}).status_code == 404
    assert client.post("/v1/feedback", json={"id": "x", "rating": "meh"}).status_code == 400


def test_a_pinned_limit_routes_until_it_is_reset(client):
    client.put("/v1/limits/qa", json={"limit": 0}).raise_for_status()
    assert chat(client)["greenroute"]["served_by"] == "cloud"
    client.delete("/v1/limits/qa").raise_for_status()
    assert chat(client)["greenroute"]["served_by"] == "local"


def test_answers_go_on_while_the_database_is_locked_and_are_logged_after(client, settings, ollama):
    with closing(sqlite3.connect(settings.home / "greenroute.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert chat(client)["greenroute"]["served_by"] == "local"
        ollama.wait_for(lambda: not client.get("/health").json()["store"]["ok"])
        assert chat(client)["greenroute"]["served_by"] == "local"
    ollama.wait_for(lambda: client.get("/v1/stats").json()["requests"] == 2)


def test_metrics_follow_the_rules_when_the_learned_scorer_is_damaged(serve, settings):
    (settings.make_home() / "scorer.json").write_text("{")
    with httpx.Client(base_url=serve(scorer="learned"), trust_env=False) as client:
        client.post("/v1/feedback", json={"id": chat(client)["id"], "rating": "down"})
        metrics = client.get("/metrics").raise_for_status().text
        assert f'greenroute_limit{{task="qa"}} {qa(client)["limit"]}' in metrics
