"""Request parameters that mean the same in every protocol: sampling, tools and JSON output."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from greenroute.api.wire import encode
from greenroute.chat import Tool
from greenroute.errors import BadInput
from greenroute.messages import shallow
from greenroute.quality.json_output import is_schema

MAX_TOOLS = 1024
MAX_SCHEMA_BYTES = 256 * 1024
NO_INFILL = "fill-in-the-middle prompts: point code autocompletion at Ollama itself"

ModelName = Annotated[str, Meta(max_length=256, examples=["auto"])]
TokenCount = Annotated[int, Meta(ge=1, le=2**31 - 1)]
Temperature = Annotated[float, Meta(ge=0, le=2)]
Probability = Annotated[float, Meta(ge=0, le=1)]
Penalty = Annotated[float, Meta(ge=-2, le=2)]
Factor = Annotated[float, Meta(ge=0, le=100)]
Integer = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
StopText = Annotated[str, Meta(max_length=1024)]
Stop = StopText | Annotated[list[StopText], Meta(max_length=64)]
ToolMode = Literal["none", "auto", "required"]


class Function(Struct):
    name: str = ""
    description: str | None = None
    parameters: dict[str, Any] | None = None


class ToolSpec(Function):
    """A function tool. The Responses API puts the fields here; the others under `function`."""

    type: str = "function"
    function: Function | None = None


class AllowedTools(Struct):
    mode: ToolMode = "auto"
    tools: list[ToolSpec] = []


class ToolChoice(AllowedTools):
    """One `function` that must be called, or the `allowed_tools`, flat or nested likewise."""

    type: Literal["function", "allowed_tools"] = "function"
    name: str = ""
    function: Function | None = None
    allowed_tools: AllowedTools | None = None


class NamedSchema(Struct):
    schema: dict[str, Any] | None = None


class OutputFormat(NamedSchema):
    """The Responses API puts `schema` here; chat completions put it under `json_schema`."""

    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: NamedSchema | None = None


Tools = Annotated[list[ToolSpec], Meta(max_length=MAX_TOOLS)]


def stop_sequences(stop: str | list[str] | None) -> tuple[str, ...]:
    return tuple(filter(None, [stop] if isinstance(stop, str) else stop or ()))


def chosen_tools(
    specs: Sequence[ToolSpec] | None, choice: ToolMode | ToolChoice | None = None
) -> tuple[tuple[Tool, ...], bool]:
    """The tools that the model may call, and whether it must call one."""
    tools = {tool.name: tool for tool in map(_tool, specs or ())}
    mode, names = _choice(choice) if isinstance(choice, ToolChoice) else (choice, list(tools))
    if mode == "none":
        return (), False
    if unknown := [name for name in names if name not in tools]:
        raise BadInput(f"tool_choice names {unknown[0][:100]!r}, which is not among the tools.")
    if mode == "required" and not names:
        raise BadInput("tool_choice requires a call, but there are no tools to call.")
    return tuple(tools[name] for name in names), mode == "required"


def output_schema(wanted: OutputFormat | None) -> dict[str, Any] | None:
    if wanted is None or wanted.type == "text":
        return None
    if wanted.type == "json_object":
        return {}
    schema = (wanted.json_schema or wanted).schema
    if schema is None:
        raise BadInput("The json_schema format needs a `schema`.")
    return checked_schema(schema)


def checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    if len(encode(shallow(schema, "A JSON Schema"))) > MAX_SCHEMA_BYTES:
        raise BadInput(f"The schema for the answer is over {MAX_SCHEMA_BYTES // 1024} KiB.")
    if not is_schema(schema):
        raise BadInput("The schema for the answer is not a valid JSON Schema.")
    return schema


def is_infill(prompt: str) -> bool:
    """Editors send these at every keystroke. As a chat turn, one would be answered in prose."""
    return prompt.startswith(("<fim_", "<|fim_", "<｜fim", "<PRE>", "[SUFFIX]", "<|repo_name|>"))


def refuse(unsupported: dict[str, object]) -> None:
    """Raise for the first parameter in use that would make the answer wrong if it were dropped."""
    for explanation, used in unsupported.items():
        if used:
            raise BadInput(f"GreenRoute does not support {explanation}.")


def in_use(**parameters: object) -> list[str]:
    return [name for name, value in parameters.items() if value]


def _tool(spec: ToolSpec) -> Tool:
    if spec.type != "function":
        raise BadInput(f"GreenRoute supports function tools only, not {spec.type[:40]!r}.")
    function = spec.function or spec
    if not function.name:
        raise BadInput("Every tool needs a function name.")
    parameters = function.parameters or {"type": "object", "properties": {}}
    return Tool(function.name, function.description or "", shallow(parameters, "A tool's schema"))


def _choice(choice: ToolChoice) -> tuple[ToolMode, list[str]]:
    if choice.type == "function":
        return "required", [(choice.function or choice).name]
    allowed = choice.allowed_tools or choice
    return allowed.mode, list(dict.fromkeys((t.function or t).name for t in allowed.tools))
