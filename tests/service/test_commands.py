import json
import socket

from tests.pipeline import EASY, HARD, REFUSAL


def test_ask_prints_the_answer_and_explains_on_standard_error(cli, ollama):
    result = cli("ask", *EASY.split())
    assert result.stdout == ollama.TEXT + "\n"
    assert "local (smollm2:1.7b)" in result.stderr


def test_ask_puts_piped_text_after_the_instruction(cli, ollama):
    cli("ask", "-m", "local", "Summarise this", input="The tide came in.\n")
    assert ollama.requests[0]["messages"][0]["content"] == "Summarise this\n\nThe tide came in."


def test_a_pipe_gets_only_the_answer_that_stands(cli, ollama, gemini):
    ollama.reply(REFUSAL)
    result = cli("ask", EASY)
    assert result.stdout == gemini.TEXT + "\n"
    assert "replace the local answer" in result.stderr


def test_ask_saves_a_drawn_image(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (name,) = json.loads(cli("ask", "--json", "Draw a picture of a heron").stdout)["images"]
    assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


def test_route_shows_seven_checks_and_calls_no_model(cli, ollama, gemini):
    decision = json.loads(cli("route", "--json", HARD).stdout)
    assert (decision["route"], len(decision["checks"])) == ("cloud", 7)
    assert cli("route", EASY).stdout.startswith("local: ")
    assert ollama.requests == gemini.requests == []


def test_bad_input_is_named_without_a_traceback(cli):
    assert "no prompt" in cli("ask").stderr
    assert "not UTF-8" in cli("route", input=b"\xff\xfe").stderr
    assert "Choose from" in cli("ask", "-m", "gpt-4o", "hi").stderr


def test_serve_names_a_port_that_is_taken(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.exit_code == 1
    assert "--port" in result.stderr


def test_help_lists_the_commands(cli):
    assert {"serve", "ask", "compare", "export"} <= set(cli("--help").stdout.split())
