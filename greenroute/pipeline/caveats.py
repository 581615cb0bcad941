"""What the user must be told about an answer that is delivered all the same."""

from greenroute.chat import Answer, ChatRequest
from greenroute.pipeline.events import Caller
from greenroute.quality.json_output import arguments_problem, json_problem
from greenroute.quality.types import AnswerCheck


def local_caveats(request: ChatRequest, answer: Answer, verdict: AnswerCheck | None) -> list[str]:
    caveats = []
    if verdict and not verdict.passed:
        caveats.append(f"This answer did not pass the answer check. {verdict.reasons[0]}")
    if request.tool_required and not answer.tool_calls:
        caveats.append("A tool call was required, but the local model can't be made to call one.")
    return caveats


def cloud_caveats(request: ChatRequest, caller: Caller, answer: Answer) -> list[str]:
    caveats = []
    # Current Gemini models ignore or refuse these, so they are not sent.
    ignored = request.sampling.token_choice()
    # In the page it is Regenerate that sets a temperature, not the user.
    if ignored and caller.interface != "web":
        caveats.append(f"The cloud model ignores {', '.join(ignored)}.")
    if answer.finish == "content_filter":
        caveats.append("The cloud's content filter cut this answer short.")
    # Gemini enforces only part of JSON Schema.
    wants_json = request.json_schema is not None and not answer.tool_calls
    if wants_json and (problem := json_problem(answer.text, request.json_schema)):
        caveats.append(problem)
    schemas = {tool.name: tool.parameters for tool in request.tools}
    for call in answer.tool_calls:
        if problem := arguments_problem(call, schemas.get(call.name)):
            caveats.append(problem)
    return caveats
