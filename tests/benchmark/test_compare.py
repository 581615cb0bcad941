import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from greenroute.benchmark import comparison, strategies
from greenroute.benchmark.cases import cases_of_rows
from greenroute.benchmark.comparison import compare_strategies, weak_among_safest
from greenroute.benchmark.peers import Peer, load_peers
from greenroute.benchmark.report import write_report
from greenroute.benchmark.tables import disagreement_table
from greenroute.routing.types import LocalModel, Task
from greenroute.settings import Settings
from greenroute.store import Store
from greenroute.training.datasets import builtin_results, write_rows
from tests.fakes.outcomes import log

MODEL = LocalModel("smollm2:1.7b", 1.7)
DEFAULT = "Tuned limits + answer check"


@pytest.fixture(autouse=True)
def no_installed_peers(monkeypatch):
    """Importing LiteLLM takes many seconds."""
    monkeypatch.setattr("greenroute.benchmark.peers.load_peers", list)


@pytest.fixture(scope="module")
def rows():
    return builtin_results()[:60]


@pytest.fixture
def compare(tmp_path):
    def run(rows, **options):
        return compare_strategies(cases_of_rows(rows), MODEL, Settings(home=tmp_path), **options)

    return run


def lines(result):
    return {line["name"]: line for line in json.loads(result.stdout)["lines"]}


def test_the_built_in_comparison_needs_no_model_and_writes_a_report(cli, ollama, gemini, tmp_path):
    report, curve = tmp_path / "report.html", tmp_path / "curve.svg"
    found = lines(cli("compare", "--json", "--report", report, "--curve", curve))
    weak = {name: line["weak_at_share"]["value"] for name, line in found.items()}
    assert len(found) == 9
    assert weak["Oracle"] < weak[DEFAULT] < weak["Random"]
    assert weak[DEFAULT] == pytest.approx(found[DEFAULT]["weak"]["value"])
    assert found["Random"]["auroc"]["value"] == 0.5
    assert re.findall(r'(?:src|href)="(\w+):', report.read_text()) == ["data", "data"]
    assert "<svg" in curve.read_text()
    assert not ollama.requests + gemini.requests


def test_nothing_is_scored_by_a_router_that_was_fitted_to_it(compare, rows, monkeypatch):
    scored = []

    class Watched(strategies.Routers):
        def __init__(self, cases, *rest):
            super().__init__(cases, *rest)
            self.seen = {case.key for case in cases}

        def picks(self, case):
            scored.append(case.key in self.seen)
            return super().picks(case)

    monkeypatch.setattr(comparison, "Routers", Watched)
    result = compare(rows + rows[:10], extra=cases_of_rows(rows))
    assert scored == [False] * 70 * len(result.learning)


def test_scores_that_are_noise_show_no_skill(compare):
    rng = random.Random(1)
    noise = [structs.replace(row, score=rng.choice((1, 5))) for row in builtin_results()]
    assert all(line.auroc.value < 0.6 for line in compare(noise).lines if line.name != "Oracle")


def test_a_peer_is_shown_at_its_own_cut_off_and_at_the_common_share(compare, rows):
    weak = {row.prompt: not row.acceptable for row in rows}
    result = compare(rows, peers=[Peer("Seer", "1", lambda prompt: (weak[prompt], True))])
    by_name = {line.name: line for line in result.lines}
    assert (by_name["Seer"].local_share, by_name["Seer"].weak.value) == (1, result.weak_share)
    assert by_name["Seer"].weak_at_share == by_name["Oracle"].weak_at_share


def test_installed_peers_score_a_prompt():
    pytest.importorskip("wayfinder_router")
    for peer in load_peers():
        assert peer.judge("What is the capital of France?")[1] is True


@pytest.mark.parametrize(
    ("missing", "note", "has_check"),
    [
        ({"answer": None}, "answer check is left out", False),
        ({"tokens": (), "logprobs": ()}, "hard rules alone", True),
    ],
)
def test_a_thinner_dataset_is_compared_as_far_as_it_goes(compare, rows, missing, note, has_check):
    result = compare([structs.replace(row, seconds=None, **missing) for row in rows])
    assert (result.default == DEFAULT) is has_check
    assert note in " ".join(result.notes)
    assert result.lines[0].energy_saved is None


def test_the_log_is_replayed_with_its_recorded_doubts(cli, settings):
    with Store(settings) as store:
        for n in range(30):
            bad = n % 3 == 0
            outcome = log(store, "local", prompt=f"Question {n}?", doubt=0.9 if bad else 0.1)
            store.flush()
            store.vote(outcome.id, "down" if bad else "up")
    found = lines(cli("compare", "--log", "--json"))
    assert found["One flat limit"]["weak"]["value"] == pytest.approx(1 / 3)
    assert found["One flat limit + answer check"]["weak"]["value"] == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n: {"score": 5}, "with 0 and 60"),
        (lambda n: {"model": f"model:{n % 2 + 1}b"}, "model:1b, model:2b"),
        (lambda n: {"model": "mystery"}, "--params-b"),
    ],
)
def test_data_that_cannot_be_compared_is_refused(cli, rows, tmp_path, change, message):
    path = tmp_path / "rows.jsonl"
    write_rows(path, [structs.replace(row, **change(n)) for n, row in enumerate(rows)])
    assert message in cli("compare", "--dataset", path).stderr


def test_prompts_stay_text_in_the_report_and_the_terminal(compare, rows, tmp_path):
    odd = comparison.Disagreement("<script>x</script>\x1b[2J", Task.QA, "local", "cloud", True)
    path = tmp_path / "report.html"
    write_report(structs.replace(compare(rows), disagreements=[odd]), "<i>.csv", path)
    page = path.read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "<i>" not in page
    assert "\x1b" not in disagreement_table([odd], 1).rows[0][0]


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=30))
def test_the_curve_is_exact_between_ties_and_never_beats_the_oracle(ranked):
    weak_at = weak_among_safest(ranked)
    best_at = weak_among_safest((weak, weak) for _, weak in ranked)
    for cut, _ in ranked:
        kept = [weak for risk, weak in ranked if risk <= cut]
        assert weak_at(len(kept) / len(ranked)) == pytest.approx(sum(kept) / len(kept))
    assert all(weak_at(share) >= best_at(share) - 1e-9 for share in (0.1, 0.37, 0.9))
