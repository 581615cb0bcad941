"""What a matched value looks like: a placeholder, code, a name, or something made to be secret."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct


class Found(Struct, frozen=True):
    """A matched value, with a little of the text on each side."""

    before: str
    raw: str
    after: str


Span = tuple[int, int]
# Yields where the secrets lie, counted from the start of `raw`. One may run on into `after`.
Confirm = Callable[[Found], Iterable[Span]]

_QUOTES = "\\\"'`“”‘’"
_PLACEHOLDER = re.compile(
    r"^[<{]|^[\[%]\D*$|^\$(?:[{(_]|(?-i:[A-Z_]+)$|pass)|^(?:your|my|the)[_ -]\D*$|[_ -]here$"
    r"|^your_"
    r"|^[x*.•…_-]+$|x{8}|^(?:pass(?:word)?|pwd|redacted|placeholder)$",
    re.IGNORECASE,
)
# A call or a look-up, as in `password = os.environ["PW"]`; a YAML tag; the rest of `==`.
_EXPRESSION = re.compile(
    r"[a-z_][\w.]*[(\[](?!\d\d)|[a-z_]+(?:\.[a-z_]+)+$|[a-z_.]+\.(?:pass|token|key)\w*$|![a-z]+$|=",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"(?i:[a-z_]+_[a-z_]+|[a-z]*pass\w*d)$|[a-z]+(?:[A-Z][a-z]+)+$|SecretStr")
# Those two are not RE2, so they read no more than this.
_LONGEST_NAME = 100
# In `DB_PASSWORD=open_sesame` the value needs no quotes.
_ENVIRONMENT = re.compile(r"[A-Z]{3}(?:=|: ?)\Z")
# Where a value ends in a query or a connection string.
_NEXT_FIELD = re.compile(r"[&;][A-Za-z_]+=")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Words and short numbers joined up, such as "annual-report-2024".
_WORDY = re.compile(r"(?:(?:[a-z]{1,14}|v?\d{1,4})(?:[-_]|\Z)){2,}", re.IGNORECASE)
_GIVEN = re.compile(r"(?:key|token)(?: ?[:=]| is) ?\Z", re.IGNORECASE)
_UNBROKEN = re.compile(r"[A-Za-z0-9+/]{16,}")


class Value(Struct, frozen=True):
    """A value without its quotes or the sentence's punctuation, and where it lies in `raw`."""

    text: str
    span: Span
    quoted: bool


def unwrap(raw: str) -> Value:
    quoted = raw[0] in _QUOTES
    if quoted:
        text = raw.strip(_QUOTES)
    else:
        text = _NEXT_FIELD.split(raw, maxsplit=1)[0].rstrip(".,;:?)}" + _QUOTES)
    if text.startswith("**") and text.endswith("**"):
        text = text.strip("*")
    start = raw.find(text)
    return Value(text, (start, start + len(text)), quoted)


def is_filled_in(text: str) -> bool:
    return not _PLACEHOLDER.search(text)


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def is_code(found: Found, value: Value) -> bool:
    if value.quoted:
        return False
    text = value.text[:_LONGEST_NAME]
    if _ENVIRONMENT.search(found.before) and not text.isupper():
        return bool(_EXPRESSION.match(text))
    return bool(_EXPRESSION.match(text) or _VARIABLE.match(text))


def filled_in(found: Found) -> list[Span]:
    return [(0, len(found.raw))] if is_filled_in(found.raw) else []


def issued_token(found: Found) -> list[Span]:
    """Keys are made by machines: they hold digits or capitals, or run on longer than a word."""
    tail = found.raw[3:]
    odd = _has_digit(tail) or tail != tail.lower() or _UNBROKEN.search(tail)
    return filled_in(found) if odd and not _WORDY.fullmatch(found.raw) else []


def assigned_credential(found: Found) -> list[Span]:
    """After "api_key =" or "the token is"."""
    value = unwrap(found.raw)
    text = value.text
    if not text.isascii() or " " in text or "://" in text or text.startswith(("/", "~", "0x")):
        return []
    if not is_filled_in(text) or is_code(found, value):
        return []
    if _ENVIRONMENT.search(found.before):
        secret = len(text) >= 12 or (len(text) >= 6 and _has_digit(text) and not text.isdigit())
    else:
        mixed_case = sum(map(str.isupper, text)) > 3 and sum(map(str.islower, text)) > 3
        odd = mixed_case or _has_digit(text) or (len(text) >= 20 and text.isalpha())
        named = _WORDY.fullmatch(text) and not (value.quoted or _GIVEN.search(found.before))
        secret = len(text) >= 12 and odd and not named
    return [value.span] if secret else []


def random_key(found: Found) -> list[Span]:
    """After a bare "key", which names many things, only what is plainly random."""
    text = unwrap(found.raw).text
    if not any(_has_digit(run) and not run.isdigit() for run in _UNBROKEN.findall(text)):
        return []
    before = found.before.lower()
    if re.search(r"(?:public|publishable|pub|s3|object|cache|primary|idempotency)\W?_?key", before):
        return []
    # In lower case it may be a hash, unless a variable or an address calls it a key.
    called_key = _ENVIRONMENT.search(found.before) or re.search(r"[?&]\w+=\Z", before)
    return assigned_credential(found) if called_key or text != text.lower() else []


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
