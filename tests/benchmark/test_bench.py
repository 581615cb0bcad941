import json

import pytest
from filelock import FileLock

from greenroute.benchmark.summary import summarise
from greenroute.benchmark.trials import Handling, Trial
from greenroute.footprint.accounting import local_footprint
from greenroute.training.datasets import read_rows

EASY = {"prompt": "What is the capital of France?", "label": "local", "known": "Paris"}
HARD = {"prompt": "Write a 2000-word essay on the history of taxation.", "label": "cloud"}
PARIS = "The capital of France is Paris."


@pytest.fixture
def output(tmp_path):
    return tmp_path / "results.jsonl"


@pytest.fixture
def bench(cli, tmp_path, output, ollama):
    ollama.always(PARIS)

    def run(rows, *options):
        dataset = tmp_path / "prompts.jsonl"
        dataset.write_text("\n".join(map(json.dumps, rows)))
        result = cli("bench", "--dataset", dataset, "--output", output, "--json", *options)
        return json.loads(result.stdout) if result.exit_code == 0 else result.stderr

    return run


def chats(ollama):
    return [body for body in ollama.requests if body.get("messages")]


def test_every_prompt_is_routed_and_also_answered_locally(bench, output, gemini, cli):
    summary = bench([EASY, HARD])
    assert (summary["local_share"], summary["labels"]["agreement"]) == (0.5, 1)
    assert summary["kept"] == {"prompts": 1, "scored": 1, "acceptable_share": 1, "mean_score": 5}
    assert set(summary["latency"]) == {"kept", "cloud", "local_model_alone"}
    assert [(row.answer, bool(row.logprobs)) for row in read_rows(output)] == [(PARIS, True)] * 2
    assert gemini.TEXT in output.read_text()
    assert json.loads(cli("stats", "--json").stdout)["requests"] == 0


@pytest.mark.parametrize("options", [(), ("--no-cloud",)])
def test_the_figures_do_not_depend_on_having_a_cloud(bench, ollama, gemini, options):
    ollama.always("It is Lyon, or else Toulouse by the sea.", logprobs=-3.0)
    summary = bench([EASY, HARD], *options)
    assert (summary["local_share"], summary["retried_share"]) == (0, 0.5)
    assert summary["sent_away"]["mean_score"] == 2
    assert summary["with_retries"]["saved"]["energy_wh"] < 0
    assert summary["without_retries"]["saved"]["energy_wh"] > 0
    assert summary["labels"]["sent_but_labelled_local"] == 1
    assert len(gemini.requests) == (0 if options else 2)


def test_a_run_that_was_cut_off_goes_on_where_it_stopped(bench, ollama, output):
    bench([EASY])
    with output.open("a") as file:
        file.write('{"prompt": "half a li')
    assert bench([EASY, HARD], "--no-cloud")["prompts"] == 2
    assert len(chats(ollama)) == len(read_rows(output)) == 2


def test_corrected_labels_rescore_the_kept_answers(bench, ollama):
    bench([EASY])
    assert bench([EASY | {"known": "Lyon"}])["kept"]["mean_score"] == 2
    assert len(chats(ollama)) == 1


def test_starting_afresh_keeps_the_earlier_answers(bench, ollama, output):
    bench([EASY])
    bench([EASY], "--fresh")
    assert len(chats(ollama)) == len(list(output.parent.glob("results*.jsonl"))) == 2


def test_a_prompt_that_met_an_outage_is_left_for_the_next_run(bench, ollama):
    ollama.reply(fault="error")
    assert "No prompt could be run" in bench([EASY])
    assert bench([EASY])["local_share"] == 1


def test_a_picture_is_counted_but_not_drawn(bench, ollama, gemini):
    assert bench([{"prompt": "Draw a picture of a fox."}])["sent_away"]["prompts"] == 1
    assert not chats(ollama) + gemini.requests


def test_the_judge_scores_the_rest_within_its_budget(bench, gemini, output):
    rows = [EASY, *({"prompt": f"{HARD['prompt']} Part {n}.", "reference": "x"} for n in "12")]
    gemini.always("Score: 3")
    judged = ("--judge", "--budget", 1, "--per-minute", 60_000)
    assert "budget" in bench(rows, *judged)["notes"][0]
    assert [row.score for row in read_rows(output)] == [5, 3, None]
    bench(rows, *judged)
    assert [row.score for row in read_rows(output)] == [5, 3, 3]


@pytest.mark.parametrize("text", ['{"prompt": "mine"}\n', "notes of mine"])
def test_another_file_is_never_overwritten(bench, output, text):
    output.write_text(text)
    assert "not a results file" in bench([EASY], "--fresh")
    assert output.read_text() == text


def test_two_models_or_two_runs_do_not_share_a_file(bench, ollama, output):
    bench([EASY])
    ollama.add_model("other:3b")
    assert "holds answers from smollm2:1.7b" in bench([EASY], "--model", "other:3b")
    with FileLock(f"{output}.lock"):
        assert "Another benchmark run" in bench([EASY])


def test_a_replay_agrees_with_the_run_that_it_recorded(bench, cli, ollama, output):
    ollama.reply("I'm sorry, but I can't help with that.", times=2)
    live = bench([EASY | {"prompt": "What is the capital of Spain?"}, EASY, HARD])
    replayed = json.loads(cli("bench", "--recorded", "--dataset", output, "--json").stdout)
    assert live["retried_share"] == live["local_share"] == pytest.approx(1 / 3)
    for figure in ("kept", "sent_away", "tasks", "with_retries", "without_retries"):
        assert replayed[figure] == live[figure]


def test_the_recorded_benchmark_needs_no_model_and_keeps_easy_prompts_local(cli, ollama):
    assert "Break-even" in cli("bench", "--recorded", "--misses").stdout
    summary = json.loads(cli("bench", "--recorded", "--json").stdout)
    assert summary["labels"]["local_labels_kept"] >= 0.7
    assert not ollama.requests


def test_savings_match_the_worked_example():
    def trial(tried, kept):
        seconds = 222.4 / 35 * tried
        spent = {"local_seconds": seconds, "local_spent": local_footprint(seconds)}
        handling = Handling(task="qa", tried=tried, kept=kept, reason="", **spent)
        return Trial(prompt="?", seconds=seconds, handling=handling)

    trials = [trial(True, True)] * 30 + [trial(True, False)] * 5 + [trial(False, False)] * 25
    summary = summarise(trials, "model")
    shares = [
        [round(100 * part) for part in (s.share.energy_wh, s.share.water_ml, s.share.co2_g)]
        for s in (summary.without_retries, summary.with_retries)
    ]
    assert shares == [[48, 58, 19], [39, 50, 11]]
    assert round(summary.without_retries.break_even_watts) == 136


@pytest.mark.ollama
def test_a_real_model_is_benchmarked(bench, real_ollama, monkeypatch, output):
    monkeypatch.setenv("GREENROUTE_OLLAMA_URL", real_ollama)
    monkeypatch.setenv("GREENROUTE_LOCAL_MAX_TOKENS", "16")
    assert bench([EASY], "--model", "smollm2:135m", "--no-cloud")["tokens_per_second"] > 0
    [row] = read_rows(output)
    assert row.score and row.logprobs and "".join(row.tokens).strip() == row.answer.strip()
