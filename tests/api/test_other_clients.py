"""LangChain and the `llm` command, unchanged but for the base URL."""

import json
import os
import subprocess
import sys

import pydantic
import pytest
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI

from tests.api.samples import EASY, HARD, WEATHER_TOOL, is_signed, parts


@pytest.mark.parametrize("use_responses_api", [False, True])
def test_langchain_chats_streams_parses_and_calls_tools(server, ollama, gemini, use_responses_api):
    class Place(pydantic.BaseModel):
        city: str

    model = ChatOpenAI(
        model="auto",
        base_url=f"{server}/v1",
        api_key="unused",
        stream_usage=True,
        use_responses_api=use_responses_api,
    )
    reply = model.invoke(EASY)
    assert (reply.text, reply.response_metadata["model_name"]) == (ollama.TEXT, "smollm2:1.7b")

    first, *rest = model.stream(HARD)
    streamed = sum(rest, first)
    assert streamed.text == gemini.TEXT and streamed.usage_metadata["output_tokens"] == 7

    ollama.reply('{"city": "Canberra"}')
    assert model.with_structured_output(Place).invoke(EASY) == Place(city="Canberra")

    agent = model.bind_tools([WEATHER_TOOL])
    gemini.reply(tool_calls=[("weather", {"city": "Oslo"})])
    first, *rest = agent.stream(EASY)
    asking = sum(rest, first)
    [call] = asking.tool_calls
    assert call["args"] == {"city": "Oslo"}
    result = ToolMessage("mild", tool_call_id=call["id"])
    assert agent.invoke([HumanMessage(EASY), asking, result]).text == gemini.TEXT
    assert is_signed(gemini.requests[-1])


def test_the_llm_command_runs_a_tool_loop(server, gemini, tmp_path):
    model = {"model_id": "green", "model_name": "auto", "api_base": f"{server}/v1"}
    models = json.dumps([model | {"supports_tools": True}])  # JSON is YAML
    (tmp_path / "extra-openai-models.yaml").write_text(models)
    gemini.reply(tool_calls=[("double", {"number": 21})])
    tool = "def double(number: int): return number * 2"

    run = subprocess.run(
        [sys.executable, "-m", "llm", "-m", "green", "--functions", tool, "What is twice 21?"],
        env=os.environ | {"LLM_USER_PATH": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )

    assert run.stdout.strip() == gemini.TEXT, run.stderr
    assert "42" in str(
        parts(gemini.requests[-1], "functionResponse")[0]["functionResponse"]["response"]
    )
    assert is_signed(gemini.requests[-1])
