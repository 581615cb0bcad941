"""Separates what a prompt asks from the material that it quotes, fences or pastes.

An instruction stands at the start or the end, so only those are read, whatever the prompt's size.
"""

import re

from msgspec import Struct

from greenroute.routing.phrases import find_groups
from greenroute.routing.text import plain, words

# A prompt up to this long is read whole; of a longer one, `_EDGE` characters at each end.
_WHOLE = 900
_EDGE = 320

# An opening mark that is never closed runs to the end, so no branch can fail late and retry.
_ENCLOSED = re.compile(
    r"""```(?:[^`]|`(?!``))*+(?:```)?
      | \"\"\"(?:[^"]|"(?!""))*+(?:\"\"\")?
      | "(?<!\w")[^"]*+"?
      | '(?<![\w)]')(?=[A-Za-z])(?:[^'\n]|'(?=\w))*+'?
      | `[^`\n]*+`?
      | <(text|document|article|context|email|code|data)>(?:[^<]|<(?!/\1>))*+(?:</\1>)?
      | >(?<![^\n]>)[^\n]*+""",
    re.VERBOSE,
)
_MAY_ENCLOSE = re.compile("[\"'`>]")
_BREAK = re.compile(r"\n|:\s")
_SENTENCE_END = re.compile(r"[.?!]\s")

_TEXT_WORK = frozenset({"summarize", "rewrite", "translate", "extract", "classify", "source"})
_REQUEST = _TEXT_WORK | {
    *("question", "explain", "produce", "command", "edit", "brainstorm", "send", "analyze"),
    *("calculate", "debug", "draw", "proof", "role_play"),
}
_ON_A_TEXT = frozenset({"pointer", "main_points", "brainstorm"})
_POINTING = _TEXT_WORK | {"pointer"}


class Prompt(Struct, frozen=True):
    # With each quotation reduced to a mark.
    instruction: str
    material: str
    words: list[str]
    groups: set[str]


def split_prompt(text: str) -> Prompt:
    text = text.strip()
    if len(text) > _WHOLE:
        return _split_long(text)
    bare = _blank_quotations(text)
    cut = _BREAK.search(bare)
    if cut is None:
        return _split_paragraph(text, bare)
    head = _read(text, bare, 0, cut.start())
    tail_at = _last_block(bare)
    ends_with_colon = cut[0] != "\n"
    if tail := _closing_request(text, bare, tail_at, head):
        return tail
    if _takes_material(head, ends_with_colon):
        return _with_addition(head, text, bare, tail_at)
    return _read(text, bare, 0, len(text))


def _split_long(text: str) -> Prompt:
    start, end = text[:_EDGE], text[-_EDGE:]
    bare = _blank_quotations(start)
    cut = _BREAK.search(bare) or _SENTENCE_END.search(bare)
    head = _read(text, bare, 0, cut.start() if cut else _EDGE)
    # The end may begin inside a quotation. It's the marks after its last closing one that pair up.
    closed = max(end.rfind("```") + 3, end.find('"') + 1 if end.count('"') % 2 else 0)
    bare = bare.ljust(len(text) - _EDGE + closed) + _blank_quotations(end[closed:])
    tail_at = max(_last_block(bare), len(text) - _EDGE + closed)
    if len(text) - tail_at > _EDGE * 0.9:
        tail_at = _last_sentence(bare)
    if tail := _closing_request(text, bare, tail_at, head):
        return tail
    if _takes_material(head, ends_with_colon=False):
        return _with_addition(head, text, bare, tail_at)
    # A long brief, or a paste that asks nothing: its opening has to say which.
    return _read(text, bare, 0, _EDGE)


def _split_paragraph(text: str, bare: str) -> Prompt:
    """One paragraph is all instruction, unless its first or last sentence points at the rest."""
    whole = _read(text, bare, 0, len(text))
    cut = None if _POINTING.isdisjoint(whole.groups) else _SENTENCE_END.search(bare)
    if cut is None:
        return whole
    first = _read(text, bare, 0, cut.end())
    if _points(first) and not first.groups.isdisjoint(_REQUEST - {"produce"}):
        return first
    last = _read(text, bare, _last_sentence(bare), len(text))
    return whole if _TEXT_WORK.isdisjoint(last.groups) else last


def _takes_material(head: Prompt, ends_with_colon: bool) -> bool:
    """Whether what follows is to be worked on, rather than being more of the request."""
    groups = head.groups
    if not groups.isdisjoint(_TEXT_WORK):
        return True
    if "relay" in groups:
        return False
    if "produce" in groups or "personal" in groups:
        return not (groups.isdisjoint(_ON_A_TEXT) or groups.isdisjoint(_REQUEST))
    return (
        not groups.isdisjoint(_REQUEST)
        or "main_points" in groups
        or "in_language" in groups
        or head.instruction.rstrip().endswith("?")
        or (ends_with_colon and "choice" in groups)
    )


def _closing_request(text: str, bare: str, at: int, head: Prompt) -> Prompt | None:
    """The last block, if it's the instruction and all before it is material."""
    is_request = not head.groups.isdisjoint(_REQUEST)
    if at == 0 or (is_request and _points(head) and "relay" not in head.groups):
        return None
    # Most last blocks are the end of a pasted text, which their first words show cheaply.
    opening = find_groups(words(bare[at : at + 40]))
    if opening.isdisjoint(_REQUEST) and not bare.endswith("?"):
        return None
    tail = _read(text, bare, at, len(text))
    if not tail.groups.isdisjoint(_TEXT_WORK):
        is_stronger = len(tail.words) <= 25
        return tail if is_stronger or not is_request else None
    if "edit" in tail.groups and not is_request:
        return tail
    is_lookup = "produce" not in tail.groups or "pointer" in tail.groups
    is_background = "personal" in head.groups and not _points(tail)
    return tail if is_lookup and not is_request and not is_background and at > 40 else None


def _with_addition(head: Prompt, text: str, bare: str, at: int) -> Prompt:
    """The head, and a last block such as "Then write an essay on it" where there is one."""
    if at <= len(head.instruction):
        return head
    opening = find_groups(words(bare[at : at + 24]))
    follows_material = at > len(head.instruction) + 40
    if _points(head):
        adds = "addition" in opening and follows_material and not opening.isdisjoint(_REQUEST)
    else:
        adds = not opening.isdisjoint(("produce", "proof", "analyze", "debug", "draw"))
    if not adds:
        return head
    tail = _read(text, bare, at, len(text))
    material = text[len(head.instruction) : at].strip(": \n")
    instruction = f"{head.instruction}\n{tail.instruction}"
    return Prompt(instruction, material, head.words + tail.words, head.groups | tail.groups)


def _points(part: Prompt) -> bool:
    return not part.groups.isdisjoint(_POINTING)


def _read(text: str, bare: str, start: int, end: int) -> Prompt:
    """Take text[start:end] as the instruction, and its quotations and all else as material."""
    instruction = bare[start:end]
    pieces = [text[:start], text[end:]]
    if '"' in instruction:
        pieces[1:1] = (span[0] for span in _ENCLOSED.finditer(plain(text[start:end])))
    material = "\n".join(filter(None, pieces)).strip(": \r\n")
    found = words(instruction)
    return Prompt(instruction, material, found, find_groups(found))


def _blank_quotations(text: str) -> str:
    """Each quotation as one mark padded with spaces, so that positions stay as they were."""
    text = plain(text)
    if not _MAY_ENCLOSE.search(text):
        return text
    return _ENCLOSED.sub(lambda span: '"'.ljust(len(span[0])), text)


def _last_block(bare: str) -> int:
    return bare.rfind("\n") + 1


def _last_sentence(bare: str) -> int:
    floor = max(len(bare) - _EDGE, 0)
    found = max(bare.rfind(mark, floor, -1) for mark in (". ", "? ", "! "))
    return found + 2 if found >= 0 else floor
