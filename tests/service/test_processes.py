"""`greenroute serve` as a real process: signals, workers, replicas and a short soak."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from greenroute.benchmark.speed import servers, soak
from greenroute.store import Store
from tests.fakes.real_postgres import real_postgres
from tests.pipeline import EASY

pytestmark = pytest.mark.usefixtures("environment")
posix_signals = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
HTTP = httpx.Client(trust_env=False, timeout=60, headers={"Connection": "close"})


def chat(server):
    body = {"model": "auto", "messages": [{"role": "user", "content": EASY}]}
    return HTTP.post(server.url + "/v1/chat/completions", json=body).raise_for_status().json()


def vote(server, id, rating):
    HTTP.post(server.url + "/v1/feedback", json={"id": id, "rating": rating}).raise_for_status()


def qa_limit(server):
    return HTTP.get(server.url + "/v1/limits").json()["limits"]["qa"]["limit"]


@posix_signals
def test_sigterm_finishes_and_logs_the_answers_under_way(settings, ollama):
    ollama.always(delay=1)
    with servers.greenroute(os.environ) as server, ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(chat, server) for _ in range(4)]
        ollama.wait_for(lambda: len(ollama.requests) == 4)
        server.process.terminate()
        assert {a.result()["choices"][0]["message"]["content"] for a in answers} == {ollama.TEXT}
    with Store(settings) as store:
        assert store.stats().local == 4


@posix_signals
def test_after_kill_9_under_load_every_acknowledged_vote_is_there(settings, ollama):
    acknowledged = []

    def keep_voting(server):
        with suppress(httpx.TransportError):
            for _ in range(500):
                id = chat(server)["id"]
                vote(server, id, "up")
                acknowledged.append(id)

    with servers.greenroute(os.environ) as server, ThreadPoolExecutor(4) as pool:
        voters = [pool.submit(keep_voting, server) for _ in range(4)]
        ollama.wait_for(lambda: len(acknowledged) >= 40, 60)
        server.process.kill()
        for voter in voters:
            voter.result()
    with Store(settings) as store:
        assert set(acknowledged) <= {verdict.key for verdict in store.verdicts.read()}


def test_workers_share_the_log_and_the_metrics(ollama):
    with servers.greenroute(os.environ, "--workers", "2") as server:
        for _ in range(10):
            vote(server, chat(server)["id"], "up")
        assert HTTP.get(server.url + "/v1/stats").json()["requests"] == 10
        metrics = HTTP.get(server.url + "/metrics").text
    assert 'greenroute_requests_total{served_by="local",task="qa"} 10.0' in metrics


@pytest.mark.postgres
def test_replicas_start_together_and_share_votes(tmp_path, ollama):
    def start(name):
        own = {"GREENROUTE_DATABASE_URL": postgres_url, "GREENROUTE_HOME": str(tmp_path / name)}
        return stack.enter_context(servers.greenroute(os.environ | own))

    with real_postgres() as postgres_url, ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        first, second = pool.map(start, "ab")
        before = qa_limit(first)
        vote(second, chat(first)["id"], "down")
        ollama.wait_for(lambda: qa_limit(first) == qa_limit(second) < before)


def test_a_failed_start_names_its_cause_without_a_traceback():
    env = os.environ | {"GREENROUTE_PRIVATE_PATTERNS": "(unclosed"}
    command = [*servers.GREENROUTE, "serve", "--port", "0"]
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert result.returncode != 0
    assert "(unclosed" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_soak_with_faults_gives_no_empty_reply_and_no_500(tmp_path):
    counts = {figure.name: figure.value for figure in soak.measure(tmp_path, requests=1000)}
    assert counts["Soak: empty"] == counts["Soak: other status"] == 0
    assert counts["Soak: answered"] > 950
