import json
import random

import pytest

from greenroute import Router
from greenroute.routing.limits import shipped_limits
from greenroute.routing.scorers import RULES, SCORER_FILE, load_learned
from greenroute.routing.shipped import DATA
from greenroute.routing.types import Signals, Task
from greenroute.store import Store
from greenroute.training.scorer_fit import Example, fit_example_limits, fit_examples
from greenroute.training.scorer_report import cross_validate
from tests.fakes.outcomes import log

QUESTION = "Why is the sky blue?"
JOKE = "Tell me a joke"


def examples(count, task, weak_share, features=None, thumb=False):
    signals = Signals(task, 10, features or {})
    return [
        Example(signals, n < weak_share * count, f"{task}{features}{n}", thumb)
        for n in range(count)
    ]


def margin(scorer, task, **features):
    return shipped_limits(1.7)[task] - scorer.score(Signals(task, 10, features))[0]


def test_it_learns_a_cause_that_the_rules_weigh_wrongly():
    data = examples(400, Task.QA, 0.2) + examples(400, Task.QA, 0.9, {"brief": 1.0})
    learned = fit_examples(data)
    assert margin(RULES, Task.QA, brief=1) > 0
    assert margin(learned, Task.QA, brief=1) < 0 < margin(learned, Task.QA)
    report = cross_validate(data, 1.7)
    assert report["learned"].auroc > 0.75 > 0.5 > report["rules"].auroc
    assert report["learned"].brier < report["rules"].brier


def test_noise_is_not_reported_as_skill():
    chance = random.Random(1)
    noise = [
        Example(Signals(Task.QA, 10, {"names": chance.random()}), chance.random() < 0.5, str(n))
        for n in range(600)
    ]
    assert cross_validate(noise, 1.7)["learned"].auroc == pytest.approx(0.5, abs=0.07)


def test_what_was_never_kept_local_keeps_the_rules_weights():
    learned = fit_examples(examples(300, Task.CHAT, 0.05))
    assert learned.weights["proof"] == pytest.approx(RULES.weights["proof"], abs=0.001)
    assert margin(learned, Task.LONG_FORM) < 0


def test_grumpy_thumbs_rank_tasks_without_closing_them_all():
    def fitted(thumb):
        return fit_examples(
            examples(200, Task.QA, 0.7, thumb=thumb) + examples(200, Task.REWRITE, 0.9, thumb=thumb)
        )

    assert margin(fitted(thumb=False), Task.QA) < 0 < margin(fitted(thumb=True), Task.QA)
    assert margin(fitted(thumb=True), Task.REWRITE) < margin(fitted(thumb=True), Task.QA)


def test_fitted_limits_part_good_tasks_from_bad():
    limits = fit_example_limits(examples(80, Task.CODE, 0.1) + examples(80, Task.SUMMARY, 0.9))
    assert limits[Task.CODE] > RULES.bases[Task.CODE]
    assert limits[Task.SUMMARY] < RULES.bases[Task.SUMMARY]


def changed(**changes):
    return json.dumps(json.loads((DATA / SCORER_FILE).read_bytes()) | changes).encode()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "damaged"),
        (b"\x80\x04\x95pickle", "damaged"),
        (b"[]", "damaged"),
        (changed(version=99), "version 99"),
        (changed(weights={"moon_phase": 1}), "other signals"),
        (changed(bases=dict.fromkeys(Task, 1e300)), "out of range"),
    ],
    ids=["empty", "binary", "shape", "version", "signals", "range"],
)
def test_a_bad_file_is_named_and_the_rules_take_over(tmp_path, content, said):
    (tmp_path / SCORER_FILE).write_bytes(content)
    scorer, problem = load_learned(tmp_path)
    assert scorer is RULES
    assert said in problem
    assert str(tmp_path / SCORER_FILE) in problem
    with pytest.warns(UserWarning, match=said):
        assert Router(scorer="learned", home=tmp_path).decide("hi").scorer == "rules"


def table(path, column, good, bad, count=60):
    lines = [f"{QUESTION} ({n}),{bad}\n{JOKE} ({n}),{good}" for n in range(count)]
    path.write_text(f"prompt,{column}\n" + "\n".join(lines))
    return path


@pytest.mark.parametrize("verdicts", [("score", 5, 1), ("label", "local", "cloud")])
def test_training_on_a_file_changes_the_routing(cli, settings, tmp_path, verdicts):
    result = cli("train", "--dataset", table(tmp_path / "mine.csv", *verdicts), "--json")
    report = json.loads(result.stdout)
    assert (report["examples"], report["weak"]) == (120, 60)
    assert report["learned"]["auroc"] > 0.9
    assert sum(band["examples"] for band in report["rules"]["calibration"]) == 120
    router = Router(scorer="learned", home=settings.home)
    assert (router.decide(QUESTION).route, router.decide(JOKE).route) == ("cloud", "local")


def test_a_dry_run_reports_and_saves_nothing(cli, settings):
    result = cli("train", "--builtin", "--dry-run")
    assert result.exit_code == 0
    assert "AUROC" in result.stdout
    assert not (settings.home / SCORER_FILE).exists()


def test_training_on_the_log_uses_only_votes_on_local_answers(cli, settings):
    with Store(settings) as store:
        ways = [("local", "up"), ("local", "down"), ("cloud", "down")] * 30
        logged = [(log(store, way), rating) for way, rating in ways]
        store.flush()
        for outcome, rating in logged:
            store.vote(outcome.id, rating)
    report = json.loads(cli("train", "--json").stdout)
    assert (report["examples"], report["weak"]) == (60, 30)
    assert load_learned(settings.home)[1] is None
    assert report["saved_to"] == str(settings.home / SCORER_FILE)


def test_too_little_or_one_sided_data_is_refused(cli, settings, tmp_path):
    refusals = {
        "Too little": cli("train"),
        "verdicts on 10 prompts": cli(
            "train", "--dataset", table(tmp_path / "a.csv", "score", 5, 1, 5)
        ),
        "one-sided": cli("train", "--dataset", table(tmp_path / "b.csv", "score", 5, 4)),
    }
    for said, result in refusals.items():
        assert result.exit_code == 1
        assert said in result.stderr
    assert not (settings.home / SCORER_FILE).exists()
