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
# About the shortest text that is worth calling material.
_SENTENCE = 40

# An opening mark that is never closed runs to the end, so no branch can fail late and retry.
_ENCLOSED = re.compile(
    r"""```(?:[^`]++|`(?!``))*+(?:```)?
      | \"\"\"(?:[^"]++|"(?!""))*+(?:\"\"\")?
      | "(?<!\w")[^"]*+"?
      | '(?<![\w)]')(?=[A-Za-z])(?:[^'\n]++|'(?=\w))*+'?
      | `[^`\n]*+`?
      | <(text|document|article|context|email|code|data)>(?:[^<]++|<(?!/\1>))*+(?:</\1>)?
      | >(?<![^\n]>)[^\n]*+""",
    re.VERBOSE,
)
_BREAK = re.compile(r"\n|:\s")
_SENTENCE_END = re.compile(r"[.?!]\s")

_TEXT_WORK = frozenset({"summarize", "rewrite", "translate", "extract", "classify", "source"})
_REQUEST = _TEXT_WORK | {
    *("question", "explain", "produce", "command", "edit", "brainstorm", "send", "analyze"),
    *("calculate", "debug", "draw", "proof", "role_play"),
}
_HEADING = _REQUEST | {"main_points", "in_language"}
_NEW_WORK = frozenset({"produce", "proof", "analyze", "debug", "draw"})
_BRIEFING = frozenset({"produce", "personal", "relay"})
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
    cut = _BREAK.search(bare) if "\n" in bare or ":" in bare else None
    if cut is None:
        return _split_paragraph(text, bare)
    head = _read(text, bare, 0, cut.start())
    ends = _from_ends(text, bare, head, _last_block(bare, 0))
    return ends or _read(text, bare, 0, len(text))


def _split_long(text: str) -> Prompt:
    start, end = _blank_quotations(text[:_EDGE]), plain(text[-_EDGE:])
    cut = _BREAK.search(start) or _SENTENCE_END.search(start)
    head = _read(text, start, 0, cut.start() if cut else _EDGE)
    # The end may begin inside a quotation, so it's read from after the mark that closes that.
    if "```" in end:
        end = end.rpartition("```")[2]
    elif end.count('"') % 2:
        end = end.partition('"')[2]
    bare = start.ljust(len(text) - len(end)) + _blank_quotations(end)
    tail_at = _last_block(bare, len(text) - len(end)) or _last_sentence(bare, len(end))
    if ends := _from_ends(text, bare, head, tail_at):
        return ends
    # It's a long brief, whose demands may come last, or a paste that asks nothing.
    opening = _read(text, bare, 0, _EDGE)
    if opening.groups.isdisjoint(_BRIEFING):
        return opening
    end_at = len(text) - len(end)
    return _joined(opening, _read(text, bare, end_at, len(text)), text[_EDGE:end_at])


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


def _from_ends(text: str, bare: str, head: Prompt, tail_at: int) -> Prompt | None:
    """The first block, the last, or both, where all the rest is material."""
    takes_material = _takes_material(head)
    is_settled = takes_material and _points(head)
    between = tail_at - len(head.instruction)
    if between <= (_SENTENCE if is_settled else 0):
        return head if takes_material else None
    # Most last blocks are the end of a pasted text, which their first words show cheaply.
    opening = find_groups(words(bare[tail_at : tail_at + _SENTENCE]))
    if opening.isdisjoint(_REQUEST) and not bare.endswith("?"):
        return head if takes_material else None

    tail = _read(text, bare, tail_at, len(text))
    if not is_settled and _replaces(tail, head, tail_at):
        return tail
    if not takes_material:
        return None
    # "Summarise this: ... Then write an essay on it" asks for both.
    if "addition" in opening if is_settled else not opening.isdisjoint(_NEW_WORK):
        return _joined(head, tail, text[len(head.instruction) : tail_at].strip(": \r\n"))
    return head


def _takes_material(head: Prompt) -> bool:
    """Whether what follows is to be worked on, rather than being more of the request."""
    groups = head.groups
    if not groups.isdisjoint(_TEXT_WORK):
        return True
    if "relay" in groups or "about_you" in groups:
        return False
    if "produce" in groups or "personal" in groups:
        return not (groups.isdisjoint(_ON_A_TEXT) or groups.isdisjoint(_REQUEST))
    return (
        not groups.isdisjoint(_HEADING)
        or head.instruction.rstrip().endswith("?")
        or ("choice" in groups and len(head.words) <= 10)
    )


def _replaces(tail: Prompt, head: Prompt, tail_at: int) -> bool:
    """Whether the last block is the instruction, and the first is only the material's opening."""
    head_asks = not head.groups.isdisjoint(_REQUEST)
    if not tail.groups.isdisjoint(_TEXT_WORK):
        return not head_asks or len(tail.words) <= 25
    if "edit" in tail.groups and _points(tail):
        return True
    if head_asks:
        return False
    if "edit" in tail.groups:
        return True
    if _points(tail):
        return tail_at > _SENTENCE
    # Someone who tells their story and then asks for something has given no material.
    return tail_at > _SENTENCE and "produce" not in tail.groups and "personal" not in head.groups


def _joined(head: Prompt, tail: Prompt, material: str) -> Prompt:
    instruction = f"{head.instruction}\n{tail.instruction}"
    return Prompt(instruction, material, head.words + tail.words, head.groups | tail.groups)


def _points(part: Prompt) -> bool:
    return not part.groups.isdisjoint(_POINTING)


def _read(text: str, bare: str, start: int, end: int) -> Prompt:
    """Take text[start:end] as the instruction, and its quotations and all else as material."""
    instruction = bare[start:end]
    material = ""
    if '"' in instruction:
        material = "\n".join(span[0] for span in _ENCLOSED.finditer(plain(text[start:end])))
    if len(instruction) < len(text):
        material = "\n".join(filter(None, (text[:start], material, text[end:]))).strip(": \r\n")
    found = words(instruction)
    return Prompt(instruction, material, found, find_groups(found))


def _blank_quotations(text: str) -> str:
    """Each quotation as one mark padded with spaces, so that positions stay as they were."""
    text = plain(text)
    if not ('"' in text or "'" in text or "`" in text or ">" in text):
        return text
    return _ENCLOSED.sub(lambda span: '"'.ljust(len(span[0])), text)


def _last_block(bare: str, floor: int) -> int:
    """Where the last line starts, passing over a closing "Thanks!"; 0 if there is only one."""
    at = bare.rfind("\n", floor) + 1
    if at and len(bare) - at < 24 and bare[at : at + 5].lower() in ("thank", "cheer"):
        return bare.rfind("\n", floor, len(bare[:at].rstrip())) + 1
    return at


def _last_sentence(bare: str, within: int = _EDGE) -> int:
    floor = max(len(bare) - within, 0)
    found = max(bare.rfind(mark, floor, -1) for mark in (". ", "? ", "! "))
    return found + 2 if found >= 0 else floor
