import pytest

from greenroute.chat import Answer, Tool, ToolCall
from greenroute.quality.json_output import is_schema, json_problem
from tests.quality.helpers import answer_of, check

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = (Tool("get_weather", "The weather in a city", CITY),)


def calling(name, arguments):
    return Answer("", "tool_calls", (ToolCall("call_local_1", name, arguments),))


@pytest.mark.parametrize("text", ["", '{"city": "Os', "Sure! {}", "NaN", "[" * 100_000, "\ud800"])
def test_text_that_is_not_json_is_named(text):
    assert json_problem(text, {}) == "The answer is not valid JSON."


def test_a_schema_mismatch_says_where_without_quoting_the_value():
    problem = json_problem('{"city": 90210}', CITY)
    assert "$.city" in problem
    assert "90210" not in problem
    assert "'city' is a required property" in json_problem("{}", CITY)
    assert json_problem('{"city": "Oslo"}', CITY) is None


@pytest.mark.parametrize(
    "schema",
    [
        {"type": 7},
        {"$ref": "#/nowhere"},
        {"$ref": "#"},
        {"$schema": []},
        {"pattern": "("},
        {"$ref": "#/title", "title": "x"},
    ],
)
def test_a_broken_schema_blames_no_answer(schema):
    assert json_problem('"text"', schema) is None


def test_a_long_enum_is_honoured_to_its_last_entry():
    schema = {"enum": [{"n": n} for n in range(500)]}
    assert is_schema(schema)
    assert json_problem('{"n": 499}', schema) is None
    assert json_problem('{"n": 500}', schema)
    assert not is_schema({"type": ["string"] * 500})


def test_a_reference_to_another_document_is_not_opened(tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"type": "number"}')
    assert json_problem('"text"', {"$ref": other.as_uri()}) is None


def test_json_mode_fails_an_answer_that_breaks_the_schema():
    assert check("Where am I?", '{"town": "Oslo"}', json_schema=CITY).rules == ("invalid_json",)


def test_tokens_that_the_schema_forced_raise_no_doubt():
    answer = answer_of('{"city": "Oslo"}', unsure={"{": -10.8, "city": -7.0, "Oslo": -0.8})
    assert check("What is the capital of Norway?", answer, json_schema=CITY).passed


def test_a_well_formed_tool_call_passes_with_no_text():
    assert check("Weather in Oslo?", calling("get_weather", {"city": "Oslo"}), tools=TOOLS).passed


@pytest.mark.parametrize(
    "answer",
    [
        calling("get_time", {"city": "Oslo"}),
        calling("get_weather", {}),
        '{"name": "get_weather", "arguments": {"city": "Oslo"}}',
        'I will look.\n```json\n{"name": "get_weather", "parameters": {}}\n```',
        '<tool_call>[{"name": "weather"}]</tool_call>',
        'get_weather(city="Oslo")',
    ],
)
def test_a_tool_call_that_could_not_run_fails(answer):
    assert check("Weather in Oslo?", answer, tools=TOOLS).rules == ("tool_call",)


def test_plain_text_passes_unless_a_call_was_required():
    text = "I can use get_weather once you name a city."
    assert check("What is the weather?", text, tools=TOOLS).passed
    assert not check("What is the weather?", text, tools=TOOLS, tool_required=True).passed
