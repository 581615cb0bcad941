"""OpenAI's Responses API, stateless: the client sends the whole conversation each time."""

from fastapi import APIRouter, Request, Response

from greenroute.api.openapi import documented
from greenroute.api.parameters import chosen_tools, in_use, output_schema, refuse
from greenroute.api.reply import respond
from greenroute.api.responses_types import InputItem, ResponseBody, ResponseObject, TextSettings
from greenroute.api.responses_view import ResponsesView
from greenroute.api.streaming import SSE
from greenroute.api.wire import read_body
from greenroute.chat import ChatRequest, Sampling
from greenroute.errors import BadInput
from greenroute.messages import (
    CalledFunction,
    ContentPart,
    OpenAIMessage,
    OpenAIToolCall,
    from_openai,
)

router = APIRouter(tags=["OpenAI"])

_STATELESS = "because it keeps no responses: send the whole conversation as `input`"


@router.post("/v1/responses", openapi_extra=documented(ResponseBody, ResponseObject, SSE))
async def create_response(request: Request) -> Response:
    """Answer `input`, locally or in the cloud."""
    body = await read_body(request, ResponseBody)
    refuse(
        {
            f"`previous_response_id`, {_STATELESS}": body.previous_response_id,
            f"`conversation`, {_STATELESS}": body.conversation,
            "stored prompts: send the text as `instructions`": body.prompt,
            "`background`": body.background,
        }
    )
    text = body.text or TextSettings()
    # A request for a picture is drawn whether or not this tool is offered.
    functions = [tool for tool in body.tools or () if tool.type != "image_generation"]
    tools, required = chosen_tools(functions, body.tool_choice)
    chat = ChatRequest(
        from_openai(_messages(body)),
        body.model,
        Sampling(body.max_output_tokens, temperature=body.temperature, top_p=body.top_p),
        tools,
        required,
        output_schema(text.format),
    )
    ignored = in_use(
        store=body.store,
        reasoning=body.reasoning and body.reasoning.effort not in (None, "none", "minimal"),
        verbosity=text.verbosity not in (None, "medium"),
        logprobs=body.top_logprobs or "message.output_text.logprobs" in (body.include or ()),
    )
    return await respond(request, chat, ResponsesView(body, chat, ignored), body.stream)


def _messages(body: ResponseBody) -> list[OpenAIMessage]:
    messages = [OpenAIMessage("system", body.instructions)] if body.instructions else []
    if isinstance(body.input, str):
        return [*messages, OpenAIMessage("user", body.input)]
    for item in body.input:
        if item.type == "function_call" and item.name and item.call_id:
            # Calls are items of their own here, but belong to one turn of the assistant.
            if not messages or messages[-1].role != "assistant":
                messages.append(OpenAIMessage("assistant"))
            call = OpenAIToolCall(CalledFunction(item.name, item.arguments), item.call_id)
            call.extra_content = item.extra_content
            messages[-1].tool_calls = messages[-1].tool_calls or []
            messages[-1].tool_calls.append(call)
        elif item.type != "reasoning":  # another model's thoughts mean nothing to these
            messages.append(_message(item))
    return messages


def _message(item: InputItem) -> OpenAIMessage:
    if item.type == "message" and item.role:
        return OpenAIMessage(item.role, item.content)
    if item.type == "function_call_output":
        return OpenAIMessage("tool", item.output, tool_call_id=item.call_id)
    if item.type == "image_generation_call" and item.result:
        url = f"data:image/{item.output_format or 'png'};base64,{item.result}"
        return OpenAIMessage("assistant", [ContentPart("image_url", image_url=url)])
    raise BadInput(
        f"An input item of type {item.type[:40]!r} can't be used. Send whole items: a message "
        "with its role, a function_call with its name and call_id, or a function_call_output."
    )
