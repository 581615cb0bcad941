"""Recognises the housekeeping calls that chat apps make: titles, tags, follow-ups, searches."""

import re

_OPENING = 400
# Open WebUI heads each template "### Task:". So does its template for answering from documents,
# which is a real request, so what the task is decides.
_TEMPLATE = re.compile(
    r"""\s{0,8}(?:
        \#\#\#\ Task:\s{1,8}(?:
            Generate\ [^\n]{0,80}?(?:title|tags|prompt\ for\ am?n?\ image)
          | Suggest\ [^\n]{0,40}?follow-up
          | Analyze\ the\ chat\ history
          | You\ are\ an\ autocompletion\ system)
      | (?:Create|Generate)\ a\ concise,\ 3-5\ word\ (?:title|phrase)
      | Your\ task\ is\ to\ reflect\ the\ speaker's\ likely\ facial\ expression
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def is_background(prompt: str) -> bool:
    if _TEMPLATE.match(prompt, 0, _OPENING):
        return True
    # A template that its owner has reworded still embeds the chat in the same way.
    return prompt.startswith("### Task:") and "</chat_history>" in prompt[-_OPENING:]
