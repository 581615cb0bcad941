import re
from pathlib import Path

import pytest

from greenroute.errors import SettingsError
from greenroute.settings import Settings, load_settings


def write_config(text):
    (load_settings().make_home() / "config.toml").write_text(text)


def test_flags_beat_the_environment_which_beats_the_file(monkeypatch):
    write_config('port = 1\nscorer = "learned"\nlocal_watts = 10')
    monkeypatch.setenv("GREENROUTE_PORT", "2")
    monkeypatch.setenv("GREENROUTE_LOCAL_WATTS", "12.5")
    settings = load_settings(port=3, host=None)
    assert (settings.port, settings.local_watts, settings.scorer) == (3, 12.5, "learned")
    assert settings.host == "127.0.0.1"


def test_our_own_variable_beats_ollamas(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:1")
    assert load_settings().ollama_url == "127.0.0.1:1"
    monkeypatch.setenv("GREENROUTE_OLLAMA_URL", "127.0.0.1:2")
    assert load_settings().ollama_url == "127.0.0.1:2"


@pytest.mark.parametrize("word", ["1", "true", "TRUE", "yes", "On"])
def test_a_switch_takes_the_usual_words(monkeypatch, word):
    monkeypatch.setenv("GREENROUTE_LOW_SPEC", word)
    assert load_settings().low_spec is True


@pytest.mark.parametrize(
    ("name", "value"),
    [("LOCAL_WATTS", "lots"), ("LOCAL_WATTS", "nan"), ("SCORER", "magic"), ("PORT", "70000")],
)
def test_a_bad_value_names_its_variable(monkeypatch, name, value):
    monkeypatch.setenv(f"GREENROUTE_{name}", value)
    with pytest.raises(SettingsError, match=f"GREENROUTE_{name}"):
        load_settings()


@pytest.mark.parametrize(
    ("text", "named"), [("store_txt = false", "store_txt"), ("port =", "line")]
)
def test_a_mistake_in_the_file_is_named(text, named):
    write_config(text + "\n")
    with pytest.raises(SettingsError, match=named):
        load_settings()


def test_keys_stay_out_of_the_printed_form():
    assert "hush" not in repr(Settings(home=Path(), gemini_api_key="hush", api_key="hush"))


def test_the_manual_lists_every_setting_and_no_other():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    assert set(re.findall(r"^\| `(\w+)` \|", manual, re.M)) == set(Settings.__struct_fields__)
