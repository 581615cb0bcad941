"""A requested format, missed; and JSON or tool calls that a program could not use."""

import re
from collections.abc import Callable
from typing import NamedTuple

from greenroute.quality.draft import Draft
from greenroute.quality.json_output import arguments_problem, json_problem
from greenroute.routing.types import Task

_ANY_LIST = re.compile(r"^[ \t]{0,8}(?:\d{1,3}[.)]|[-*•+–])", re.MULTILINE)
_NUMBERED = re.compile(r"(?:^|[\s*])1[.):]")
_NEGATED = re.compile(r"(?:\bnot|n't|\bno|without|never|instead of|rather than|avoid)[ \w]{0,24}$")
_CALL_AS_TEXT = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<function[= >]|<\|python_tag\|>")
_ARGUMENTS_KEY = re.compile(r"[\"'](?:arguments|parameters|args)[\"'] ?:")
_AS = r"\b(?:as|in|into|to|using|use|with|return|output|only|make|create|give me) "


class _Format(NamedTuple):
    name: str
    # One of these words must be in the instruction before the pattern is tried.
    cues: set[bytes]
    asked: re.Pattern[str]
    met: Callable[[Draft], object]


def _holds_json(draft: Draft) -> bool:
    """In prose or a code fence, which a person reading it does not mind."""
    text = draft.text.split("```")[1] if draft.text.count("```") > 1 else draft.text
    return any(
        json_problem(text[text.find(opening) : text.rfind(closing) + 1], None) is None
        for opening, closing in ("{}", "[]")
    )


_FORMATS = (
    _Format(
        "JSON",
        {b"json"},
        re.compile(_AS + r"(?:an? )?(?:valid )?json\b(?! (?:file|schema|web|pars))"),
        _holds_json,
    ),
    _Format(
        "a table",
        {b"table"},
        re.compile(
            r"\b(?:as|into|make|create|give me|(?:them|it|this|these) in) an? (?:markdown )?table\b"
            r"(?! of contents)|\bin (?:a )?(?:markdown table|table form)"
        ),
        lambda draft: any(mark in draft.text for mark in ("|", "\t", "<table", "   ")),
    ),
    _Format(
        "bullet points",
        {b"bullet", b"bullets", b"bulleted"},
        re.compile(_AS + r"(?:an? |exactly )?(?:\w+ )?(?<!the )(?<!these )bullet"),
        lambda draft: _ANY_LIST.search(draft.text),
    ),
    _Format(
        "a numbered list",
        {b"numbered"},
        re.compile(_AS + r"(?:an? )?numbered (?:list|steps)"),
        lambda draft: _NUMBERED.search(draft.text),
    ),
    _Format(
        "commas between the items",
        {b"comma", b"commas"},
        re.compile(
            r"comma[- ](?:separated|delimited)|separate[ \w]{0,24} (?:by|with) (?:a )?comma"
        ),
        lambda draft: len(draft.items) < 2,
    ),
    _Format(
        "no commas",
        {b"comma", b"commas"},
        re.compile(r"\b(?:no|without|avoid|not use|don't use)(?: using)?(?: any)? commas"),
        lambda draft: ", " not in draft.text,
    ),
    _Format(
        "lower case",
        {b"lowercase", b"lower"},
        re.compile(r"\b(?:(?:in|use) (?:all|only)|all in|entirely in) lower ?case"),
        lambda draft: draft.body == draft.body.lower(),
    ),
    _Format(
        "capital letters",
        {b"capital", b"caps", b"uppercase"},
        re.compile(r"(?<!words )(?<!word )\b(?:in all|all in) (?:capital letters|caps|uppercase)"),
        lambda draft: draft.body == draft.body.upper() or b"words" in draft.instruction_words,
    ),
    _Format(
        "a yes or a no",
        {b"yes"},
        re.compile(r"\b(?:answer|reply|respond|output|say)(?: with| only| just| a){0,3} yes or no"),
        lambda draft: b"yes" in draft.vocabulary or b"no" in draft.vocabulary,
    ),
)
_CUES = set().union(*(format_.cues for format_ in _FORMATS))
_HOW_TO = re.compile(r"\b(?:how (?:do|to|can|would|should)|what is|what's|why)\b")


def missed_format(draft: Draft) -> str | None:
    cues = draft.instruction_words & _CUES
    # "Convert it to JSON" may ask for a program that does so, or for advice.
    if not cues or not draft.finished or draft.task in (Task.CODE, Task.SHORT_CODE):
        return None
    for format_ in _FORMATS:
        found = None if cues.isdisjoint(format_.cues) else format_.asked.search(draft.instruction)
        if found is None or format_.met(draft):
            continue
        clause = draft.instruction[max(found.start() - 80, 0) : found.start()]
        clause = re.split(r"[.?!\n]", clause)[-1]
        if not _NEGATED.search(clause) and not _HOW_TO.search(clause):
            return f"The request asked for {format_.name}, and the answer does not keep to that."
    return None


def invalid_json(draft: Draft) -> str | None:
    if draft.request.json_schema is None or draft.answer.finish != "stop":
        return None
    return json_problem(draft.text, draft.request.json_schema)


def bad_tool_call(draft: Draft) -> str | None:
    schemas = {tool.name: tool.parameters for tool in draft.request.tools}
    for call in draft.answer.tool_calls:
        if call.name not in schemas:
            return "The model called a tool that it was not offered."
        if problem := arguments_problem(call, schemas[call.name]):
            return problem
    if not schemas or draft.answer.tool_calls:
        return None
    if _writes_call(draft.text, list(schemas)):
        return "The model wrote a tool call as text, so nothing would run."
    if draft.request.tool_required and draft.answer.finish is not None:
        return "A tool call was required, and the model made none."
    return None


def _writes_call(text: str, names: list[str]) -> bool:
    if _CALL_AS_TEXT.search(text):
        return True
    bare = text.lstrip("`[ \n").removeprefix("json").removeprefix("python").lstrip()
    as_json = bare.startswith("{") or _ARGUMENTS_KEY.search(text)
    return any(
        bare.startswith(f"{name}(") or (as_json and (f'"{name}"' in text or f"'{name}'" in text))
        for name in names
    )
