import json


def findings(cli):
    result = cli("doctor", "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == (0 if report["ok"] else 1)
    return {f["name"]: (f["status"], f["detail"]) for f in report["findings"]}


def test_a_sound_set_up_passes_without_sending_a_prompt(cli, ollama, gemini):
    assert {status for status, _ in findings(cli).values()} == {"ok"}
    assert "smollm2:1.7b" in cli("doctor").stdout
    assert ollama.requests == gemini.requests == []


def test_a_bare_machine_is_told_what_to_run_and_nothing_is_fetched(cli, monkeypatch, settings):
    for name in ("GREENROUTE_OLLAMA_URL", "GREENROUTE_SETUP", "GEMINI_API_KEY"):
        monkeypatch.delenv(name)
    found = findings(cli)
    assert found["local model"][0] == "problem"
    assert "not installed. Run `greenroute serve`" in found["local model"][1]
    assert (found["cloud"][0], "GEMINI_API_KEY" in found["cloud"][1]) == ("warning", True)
    assert not (settings.home / "ollama").exists()


def test_every_problem_is_named_in_one_run(cli, ollama, gemini, monkeypatch, settings):
    ollama.stop()
    gemini.key = "another key"
    monkeypatch.setenv("GREENROUTE_PRIVATE_PATTERNS", "(")
    monkeypatch.setenv("GREENROUTE_DATABASE_URL", "nonsense")
    found = findings(cli)
    problems = {name for name, (status, _) in found.items() if status == "problem"}
    assert problems == {"settings", "database", "local model", "cloud"}
    assert settings.gemini_api_key not in str(found)


def test_a_setting_that_cannot_be_read_is_named(cli, monkeypatch):
    monkeypatch.setenv("GREENROUTE_PORT", "many")
    assert "GREENROUTE_PORT" in findings(cli)["settings"][1]
