import json
from datetime import UTC, datetime

import pytest
from msgspec import structs

from greenroute.benchmark.cases import cases_of_log
from greenroute.routing.feedback import CLOSING_RUN
from greenroute.routing.scorers import SCORER_FILE, load_learned, save_learned
from greenroute.store import Store
from greenroute.store.records import Source, Verdict
from tests.fakes.outcomes import LOCAL_MODEL, log

QUESTION = "What is the capital of Australia?"
COUNTRIES = [
    "France",
    "Spain",
    "Italy",
    "Japan",
    "China",
    "India",
    "Egypt",
    "Kenya",
    "Peru",
    "Chile",
    "Canada",
    "Norway",
]


@pytest.fixture
def result(cli):
    def run(*args):
        done = cli(*args, "--json")
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    return run


@pytest.fixture
def dataset(tmp_path):
    """Twelve questions whose known answer is "right", and a request that has none."""
    path = tmp_path / "prompts.csv"
    rows = [f"What is the capital of {country}?,right" for country in COUNTRIES]
    path.write_text("\n".join(["prompt,known", *rows, "Write a haiku about rain.,"]))
    return path


def test_feedback_goes_to_the_last_answer_and_shows_in_the_limits(cli, result):
    assert "no answer to vote on" in cli("feedback", "up").output
    id = result("ask", QUESTION)["id"]
    vote = result("feedback", "down")
    assert vote["id"] == id
    qa = result("limits")["limits"]["qa"]
    assert (qa["limit"], qa["down"]) == (vote["moved"]["after"], 1)
    assert "Lowered after 1 thumb down." in cli("limits").output
    assert f"to {qa['shipped']:.3f}" in cli("feedback", "none", id).output


def test_limits_can_be_pinned_unpinned_and_reset(cli, result):
    shipped = result("limits")["limits"]
    pinned = result("limits", "--pin", "qa", "0", "--pin", "short-code", "0.9")["limits"]
    assert (pinned["qa"]["limit"], pinned["short_code"]["limit"]) == (0, 0.9)
    assert result("route", QUESTION)["route"] == "cloud"
    assert result("limits", "--unpin", "qa")["limits"]["qa"] == shipped["qa"]
    assert not result("limits", "--reset", "all")["limits"]["short_code"]["pinned"]
    assert "Choose from: chat, qa" in cli("limits", "--reset", "poems").output
    assert "no missing:1b" in cli("limits", "--model", "missing:1b").output


def test_imported_scores_move_limits_and_a_retrain_fits_thresholds(cli, result, tmp_path):
    scores = tmp_path / "scores.csv"
    scores.write_text(f"id,score\n{result('ask', QUESTION)['id']},1\n")
    limit = result("judge", "--import", scores)["tasks"]["qa"]["limit"]
    assert limit["after"] < limit["before"]

    assert "dry run" in cli("retrain", "--dry-run").output
    retrained = result("retrain")["tasks"]["qa"]
    assert retrained["limit"]["before"] == retrained["limit"]["after"] == limit["after"]
    undone = result("retrain", "--undo")["tasks"]["qa"]["threshold"]
    assert undone["after"] == retrained["threshold"]["before"] != undone["before"]


def test_the_judge_command_scores_the_log(cli, gemini):
    cli("ask", QUESTION)
    assert gemini.requests == []
    gemini.always("Score: 5")
    assert "Scored 1, of which 1" in cli("judge", "--per-minute", 60_000).output


def test_calibration_needs_no_cloud_and_stays_out_of_the_ledger(result, gemini, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    assert result("calibrate", "--sample", 12)["scored"] == 12
    assert sum(view["judged"] > 0 for view in result("limits")["limits"].values()) >= 5
    assert result("stats")["requests"] == 0
    assert gemini.requests == []


def test_calibration_gives_a_good_and_a_poor_model_different_tables(result, ollama, dataset):
    ollama.add_model("poor:1.7b")
    ollama.always("That is right.")
    good = result("calibrate", "--dataset", dataset, "--model", "smollm2:1.7b")["tasks"]["qa"]
    ollama.always("That is wrong.")
    poor = result("calibrate", "--dataset", dataset, "--model", "poor:1.7b")["tasks"]["qa"]
    assert poor["limit"]["after"] < poor["limit"]["before"]
    assert good["limit"]["after"] > good["limit"]["before"]
    assert poor["threshold"]["after"] < good["threshold"]["after"]


def test_calibration_reopens_a_closed_task_and_counts_no_prompt_twice(
    result, ollama, settings, dataset
):
    ollama.always("That is right.")
    result("calibrate", "--dataset", dataset)
    with Store(settings) as store:
        for _ in range(CLOSING_RUN):
            store.vote(log(store).id, "down")
    assert result("route", QUESTION)["route"] == "cloud"
    result("calibrate", "--dataset", dataset)
    assert result("route", QUESTION)["route"] == "local"
    assert result("limits")["limits"]["qa"]["judged"] == len(COUNTRIES)


def test_an_interrupted_calibration_goes_on_where_it_stopped(result, ollama, dataset):
    ollama.reply("That is right.", times=5)
    ollama.always(status=500)
    first = result("calibrate", "--dataset", dataset)
    assert first["scored"] == 5
    assert first["stopped"]
    ollama.always("That is right.")
    ollama.requests.clear()
    assert result("calibrate", "--dataset", dataset)["scored"] == len(COUNTRIES)
    assert len(ollama.requests) == len(COUNTRIES) - 5


def test_the_judge_scores_open_ended_and_logged_cloud_prompts(
    cli, result, ollama, gemini, settings, dataset
):
    with Store(settings) as store:
        log(store, "cloud", prompt="Who wrote Hamlet?", answer="Shakespeare did.")
    assert "needs --judge" in cli("calibrate", "--logged", 5).output
    gemini.always("Score: 4")
    options = ("--judge", "--logged", 5, "--per-minute", 60_000)
    assert result("calibrate", "--dataset", dataset, *options)["scored"] == len(COUNTRIES) + 2
    assert ollama.requests[-1]["messages"][-1]["content"] == "Who wrote Hamlet?"
    # A reference and a score for the haiku; a score alone for the logged prompt.
    assert len(gemini.requests) == 3
    assert "Shakespeare did." in json.dumps(gemini.requests[-1])


def test_calibration_says_when_it_has_nothing_to_run_or_no_model(cli, ollama, dataset):
    assert "Add --judge" in cli("calibrate", "--dataset", dataset, "--task", "creative").output
    ollama.stop()
    assert "ollama serve" in cli("calibrate").output
    assert "The shipped limit" in cli("limits").output


@pytest.mark.ollama
def test_calibration_on_a_real_model_is_rebuilt_by_retrain(result, real_ollama, monkeypatch):
    monkeypatch.setenv("GREENROUTE_OLLAMA_URL", real_ollama)
    monkeypatch.setenv("GREENROUTE_LOCAL_MODEL", "smollm2:135m")
    monkeypatch.setenv("GREENROUTE_LOCAL_MAX_TOKENS", "40")
    calibrated = result("calibrate", "--task", "qa", "--sample", 3)
    assert calibrated["scored"] == 3
    for task, row in result("retrain", "--dry-run")["tasks"].items():
        for name, change in row.items():
            assert change["after"] == calibrated["tasks"][task][name]["after"]


def test_a_vote_says_what_moved_while_ollama_is_away(cli, result, ollama):
    result("ask", QUESTION)
    ollama.stop()
    assert "The limit for qa went from" in cli("feedback", "down").stdout


def test_commands_with_nothing_to_do_say_why(cli):
    assert "is waiting for the judge" in cli("judge").stdout
    assert "always go to the cloud" in cli("calibrate", "--task", "image").stderr


def test_train_and_compare_count_an_answer_once_by_its_thumb(result, settings):
    with Store(settings) as store:
        for number in range(60):
            outcome = log(store)
            store.vote(outcome.id, "down" if number < 20 else "up")
            store.verdicts.add([Verdict.on(outcome, Source.IMPORT, True, datetime.now(UTC), 5)])
    trained = result("train", "--dry-run")
    assert (trained["examples"], trained["weak"]) == (60, 20)
    with Store(settings) as store:
        assert sum(case.weak for case in cases_of_log(store, LOCAL_MODEL)) == 20


def test_train_picks_one_models_answers_and_scores_them_by_known_answers(cli, result, tmp_path):
    path = tmp_path / "answers.csv"
    rows = [
        f"What is {n} plus one?,{model},{'right' if n % 3 else 'wrong'},right"
        for n in range(60)
        for model in ("small:1b", "large:7b")
    ]
    path.write_text("\n".join(["prompt,model,answer,known", *rows]))
    assert "Pick one with --model" in cli("train", "--dataset", path).stderr
    trained = result("train", "--dataset", path, "--model", "large:7b", "--dry-run")
    assert (trained["examples"], trained["weak"], trained["params_b"]) == (60, 20, 7)


def test_limits_go_by_the_learned_scorer_in_use_and_not_the_one_that_logged(
    result, settings, monkeypatch
):
    monkeypatch.setenv("GREENROUTE_SCORER", "learned")
    result("ask", QUESTION)
    moved = result("feedback", "down")["moved"]
    # To a scorer that finds questions very hard, a bad answer to one is no surprise.
    scorer, _ = load_learned()
    bases = {**scorer.bases, "qa": 0.95}
    save_learned(structs.replace(scorer, bases=bases), settings.home / SCORER_FILE)
    assert moved["after"] < result("route", QUESTION)["limit"] <= moved["before"]
