"""Telling a payment card number from any other long number."""

import re
from collections.abc import Iterator

from greenroute.privacy.values import Found, Span

# Issuer prefixes with their lengths: Visa, Mastercard, Amex, Discover, UnionPay, JCB,
# Maestro, RuPay, Diners.
_ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}"
    r"|(?:5[1-5]|2[2-7])\d{14}"
    r"|3[47]\d{13}"
    r"|(?:6[0245]\d\d|35[2-8]\d|50[1-8]\d|67[56]\d)\d{12,15}"
    r"|3(?:0[0-5]|[689]\d)\d{11}"
)
_GROUPINGS = ((4, 4, 4, 4, 3), (4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (8, 8))
_DIGITS = re.compile(r"\d+")
# One long number in ten passes the checksum by chance, so what it is called matters.
_CALLED_SOMETHING_ELSE = re.compile(
    r"\b(?:order|tracking|invoice|ticket|reference|ref|serial|parcel|shipment|booking|isbn|imei"
    r"|ean|sku|transaction|confirmation|package|receipt|po|id)s?"
    r"(?:[ _]?(?:number|no|id|code)s?)?(?:(?: (?:for|of)(?: \w+){1,3})? (?:is|was|are))?"
    r"\W{0,4}$|(?:\d\.|\w[-/_])$",
    re.IGNORECASE,
)
_CALLED_A_CARD = re.compile(r"\b(?:card|visa|mastercard|amex|cc)", re.IGNORECASE)
_CARD_DETAILS = re.compile(r"\b(?:cv[vc]|exp(?:iry|ires)?\W+\d)", re.IGNORECASE)
# So introduced, a number that fails the checksum is a card with a typing mistake.
_INTRODUCED = re.compile(
    r"\b(?:my|credit|debit) card(?: number| no)?(?: is)?\W{0,4}$", re.IGNORECASE
)
# A longer run of groups is a table of figures; sliding along it would find a card by chance.
_MOST_GROUPS = 8


def card_numbers(found: Found) -> Iterator[Span]:
    """The card numbers in a run of digit groups, which may go on to an expiry date."""
    if _CALLED_SOMETHING_ELSE.search(found.before) and not (
        _CALLED_A_CARD.search(found.before) or _CARD_DETAILS.search(found.after)
    ):
        return
    groups = list(_DIGITS.finditer(found.raw))
    if sum(len(group[0]) for group in groups) in (15, 16) and _INTRODUCED.search(found.before):
        yield 0, len(found.raw)
        return
    resume = 0
    for first in range(len(groups)):
        if first < resume or (first > resume and len(groups) > _MOST_GROUPS):
            continue
        lengths = tuple(len(group[0]) for group in groups[first : first + 5])
        for count in (1, *(len(shape) for shape in _GROUPINGS if lengths[: len(shape)] == shape)):
            number = "".join(group[0] for group in groups[first : first + count])
            if _ISSUED.fullmatch(number) and _passes_luhn(number):
                resume = first + count
                yield groups[first].start(), groups[resume - 1].end()
                break


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0
