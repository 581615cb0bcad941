"""Sums in an answer that do not add up."""

import re

from greenroute.quality.draft import Draft
from greenroute.routing.types import Task

_NUMBER = r"\$?((?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d{1,15})?)"
_OPERATOR = r"([-+*/×÷x]|plus|minus|times|multiplied by|divided by)"
# Only a whole sum of plain numbers: whatever is part of a longer expression is left alone.
_SUM = re.compile(
    rf"(?:^|(?<=[a-z]{{2}} )|(?<=[:,=] )){_NUMBER}((?: ?{_OPERATOR} ?{_NUMBER}){{1,8}})"
    rf" ?(?:=|is equal to|equals|is) ?(?P<minus>-?)(?P<result>{_NUMBER})"
    r"(?![\d%^(!²³]|[.,:]\d|[a-z]| ?[-+*/×÷^]| x | \d| r\b| with| and|,? remainder| \(?mod)",
    re.MULTILINE,
)
_STEP = re.compile(rf"{_OPERATOR} ?{_NUMBER}")
_UNIT = re.compile(r"(?<=\d) ([a-z]{3,20}?)s?\b(?: per [a-z]{1,20})?")
_NOT_A_UNIT = re.compile(
    r"\d (?:dozen|hundred|thousand|[mb]illion|percent|squared|cubed|times|plus|minus|divided"
    r"|multiplied|equals|with|and|remainder|mod)"
)
# Words that make the sum part of something larger, or mean other arithmetic than the usual.
_OTHER_ARITHMETIC = re.compile(r"\b(?:binary|base|mod|modulo|octal|hex|hexadecimal|remainder)\b")
_OPERAND_OF = ("of ", "plus ", "minus ", "times ", "by ", "not ", "if ", "that ", "and ")


def wrong_sum(draft: Draft) -> str | None:
    if draft.task is not Task.MATH:
        return None
    text = "\n".join(map(_without_units, draft.text.split("\n")))
    for found in _SUM.finditer(text):
        if text.endswith(_OPERAND_OF, 0, found.start()):
            continue
        if found.end() == len(text) and not draft.finished:
            continue
        value = _evaluate(found[1], _STEP.findall(found[2]))
        if value is None or _agrees(value, found["minus"] + found["result"].lstrip("$")):
            continue
        if found[0].lower() not in draft.source and not _OTHER_ARITHMETIC.search(draft.source):
            return "The answer contains a sum that does not add up."
    return None


def _without_units(line: str) -> str:
    """Drop a unit that the whole line shares. Where units differ, a conversion may be implied."""
    units = set(_UNIT.findall(line)) if "=" in line else ()
    return _UNIT.sub("", line) if len(units) == 1 and not _NOT_A_UNIT.search(line) else line


def _evaluate(first: str, steps: list[tuple[str, str]]) -> float | None:
    terms = [_value(first)]
    for operator, written in steps:
        number = _value(written)
        if operator in ("+", "plus"):
            terms.append(number)
        elif operator in ("-", "minus"):
            terms.append(-number)
        elif operator not in ("/", "÷", "divided by"):
            terms[-1] *= number
        elif number:
            terms[-1] /= number
        else:
            return None
    return sum(terms)


def _agrees(value: float, stated: str) -> bool:
    """Equal but for rounding, up or down, at the last digit given."""
    last_digit = 10.0 ** -len(stated.partition(".")[2])
    return abs(value - _value(stated)) < max(last_digit * 0.999, abs(value) * 1e-12)


def _value(written: str) -> float:
    return float(written.replace(",", ""))
