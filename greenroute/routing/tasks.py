"""Picks the task type by the rules of data/tasks.toml."""

import re

from greenroute.routing.instruction import Prompt
from greenroute.routing.shipped import read_table
from greenroute.routing.text import NUMBER_TOKENS, count_figures
from greenroute.routing.types import Task

_Terms = frozenset[str]
_TABLE = read_table("tasks.toml")


def _any_of(names: list[str]) -> _Terms:
    return frozenset(term for name in names for term in _TABLE["shorthand"].get(name, name).split())


def _compile(rule: dict[str, str]) -> tuple[_Terms, list[_Terms], _Terms, Task]:
    first, *others = (_any_of(term.split("|")) for term in rule["when"].split())
    return first, others, _any_of(rule.get("unless", "").split()), Task(rule["task"])


_RULES = [_compile(rule) for rule in _TABLE["rules"]]

# Material shows its kind in its first lines.
_GLANCE = 240
_OPERATOR = re.compile(r"[-+*/^=(){}]")
_SUMS = re.compile(r"[\d)] ?[+*^] ?[\d(]|\d [-/] \d|^\d{1,9}[-/]\d{1,9}\W{0,3}$")
_ALGEBRA = re.compile(r"(?<![A-Za-z])[a-z]\)? ?(?:\^|[-+*/] ?\w{1,4} ?=|= ?-?\d)")
_CALL = re.compile(r"\((?<=\w\()(?:\)|(?<=[a-z][a-z]\()(?!e?s\))[a-z_\d\"' ,(\[\]]{1,24}\))")
_CODE_MARKS = ("def ", ");\n", " = ", "==", "=>", "{\n", "):\n", "\n    ", "SELECT ", "```", "</")
_ABOUT = frozenset({"question", "explain", "personal", "command", "edit", "how_to"})


def pick_task(facts: set[str]) -> Task:
    for first, others, unless, task in _RULES:
        if first.isdisjoint(facts) or not unless.isdisjoint(facts):
            continue
        for term in others:
            if term.isdisjoint(facts):
                break
        else:
            return task
    return Task.UNKNOWN


def facts_of(prompt: Prompt, numbers: int) -> set[str]:
    """The prompt's groups of phrases, and the facts about its form that tasks.toml lists."""
    facts = prompt.groups | _notation(prompt, numbers)
    size, material = len(prompt.words) - 1, len(prompt.material)
    if size <= 30:
        facts.add("compact")
        if size <= 10:
            facts.add("terse")
    if material:
        facts.add("material")
        if material >= 45:
            facts.add("passage")
        if material >= 160:
            facts.add("long_passage")
        if _is_item_list(prompt.material[:_GLANCE]):
            facts.add("item_list")
    if numbers > 1:
        facts.add("figures")
    if "question" in facts or "?" in prompt.instruction:
        facts.add("asks")
    if "health" in facts and "own_case" in facts:
        facts.add("high_stakes")
    if "how_to_write" in facts:
        facts.discard("produce")
    if "produce" in facts or _ABOUT.isdisjoint(facts):
        facts.add("wanted")
    return facts


def count_numbers(prompt: Prompt) -> int:
    """In the instruction, and in material short enough to be a problem to solve."""
    count = sum(map(NUMBER_TOKENS.__contains__, prompt.words))
    return count + count_figures(prompt.material) if 0 < len(prompt.material) < 300 else count


def _is_item_list(material: str) -> bool:
    separators = material.count(",") + material.count("\n")
    return separators >= 2 and len(material) < 18 * (separators + 1) and ". " not in material


def _notation(prompt: Prompt, numbers: int) -> set[str]:
    """Code and maths, which show in their symbols rather than their words."""
    text = prompt.instruction
    if prompt.material:
        text = f"{text}\n{prompt.material[:_GLANCE]}"
    found: set[str] = set()
    if not _OPERATOR.search(text):
        return found
    is_prose = len(prompt.material) >= 45
    if not is_prose and numbers > 1 and _SUMS.search(text):
        found.add("sums")
    if ("=" in text or "^" in text) and _ALGEBRA.search(text):
        found.add("algebra")
    if not is_prose and "(" in text and _CALL.search(text):
        found.add("call")
    if sum(map(text.__contains__, _CODE_MARKS)) > 1:
        found.add("source_code")
    return found
