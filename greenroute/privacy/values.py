"""Whether what follows "password" or "token" is the secret, or only talk or code about it."""

import re

Spans = list[tuple[int, int]]

_QUOTES = "\\\"'`“”"
_PLACEHOLDER = re.compile(
    r"^[<{\[%]|^\$(?:[{(_]|(?-i:[A-Z_]+)$|pass)|^(?:your|my|the)[_ -]|[_ -]here$|^[x*.•…_-]+$|x{8}"
    r"|^(?:pass(?:word)?|pwd|redacted|placeholder)$",
    re.IGNORECASE,
)
# A call, a look-up or a variable, as in `password = os.environ["PW"]`.
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:[._][A-Za-z_]+)+$|[a-z]*pass\w*d$|=", re.I)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# What people say of a password, as opposed to what they choose as one.
_ORDINARY_WORDS = frozenset(
    """about again all also always and any anything are bad being best better blank bool both but
    can case char common complex correct different difficult easier easy either empty enough even
    ever everything false field fine for forgotten from getting going gone good great hard hashed
    have here hidden how important incorrect insecure int invalid just kept known least less like
    long longer lost made mandatory missing more most much must necessary never new nil none not
    nothing now null off often okay old one only optional out over please plain quite rather really
    right safe same secure sensitive sent set short shown similar simple some something still
    stolen str string strong stronger such text than that the their them then there this too true
    two undefined under unique unknown valid varchar very visible way weak weaker what when where
    whether which why will with without written wrong you your""".split()  # noqa: SIM905
)
_DESCRIBING_ENDINGS = ("ed", "ing", "ly", "able", "ible")


def is_filled_in(value: str) -> bool:
    return not _PLACEHOLDER.search(value)


def looks_issued(value: str) -> bool:
    """Keys are made by machines: they hold digits or capitals among their letters."""
    tail = value[3:]
    mixed = any(c.isdigit() for c in tail) or tail != tail.lower()
    return mixed and is_filled_in(value)


def assigned_credential(_before: str, raw: str) -> Spans:
    span, value, quoted = _unwrap(raw)
    random = len(value) >= 12 and value.isascii() and " " not in value and "://" not in value
    if not random or not is_filled_in(value) or (not quoted and _CODE.match(value)):
        return []
    mixed_case = sum(c.isupper() for c in value) > 3 and sum(c.islower() for c in value) > 3
    return [span] if mixed_case or any(c.isdigit() for c in value) else []


def assigned_password(before: str, raw: str) -> Spans:
    """After "password:" or "password =", anything but code or a placeholder."""
    span, value, quoted = _unwrap(raw)
    if len(value) < 3 or not is_filled_in(value) or value.startswith("/"):
        return []
    if "postal pin" in before.lower():  # India's postcode
        return []
    # A prompt string ends where a value would begin: input("Password: ") or print('Pin:', pin).
    if value[0] in "),+ " or (not quoted and _CODE.match(value)):
        return []
    return [] if value.lower() in _ORDINARY_WORDS else [span]


def stated_password(before: str, raw: str) -> Spans:
    """After "my password is", a plain word too, unless it describes the password."""
    _, value, quoted = _unwrap(raw)
    plain = not quoted and value.replace("-", "").replace("'", "").isalpha()
    if plain and (value.endswith(_DESCRIBING_ENDINGS) or value.startswith("case-")):
        return []
    # "A password is ..." defines one, and a pin is many things.
    if plain and re.search(r"\b(?:an?|what|which)(?: \w+)? pass\w+ \w+ $|\bpin\b", before, re.I):
        return []
    return assigned_password(before, raw)


def mentioned_password(before: str, raw: str) -> Spans:
    """Merely next to the word, only what no sentence would hold: "with password hunter2"."""
    _, value, quoted = _unwrap(raw)
    digits = sum(c.isdigit() for c in value)
    cryptic = len(value) >= 4 and (digits >= 4 or (digits and len(value) >= 6))
    if not (cryptic or (quoted and " " not in value)) or _UUID.fullmatch(value):
        return []
    return assigned_password(before, raw)


def _unwrap(raw: str) -> tuple[tuple[int, int], str, bool]:
    """The value without its quotes or the sentence's punctuation, and where it lies in `raw`."""
    quoted = raw[0] in _QUOTES
    value = raw.strip(_QUOTES) if quoted else raw.rstrip(".,;:?)}" + _QUOTES)
    if value.rstrip("!").lower() in _ORDINARY_WORDS:
        value = value.rstrip("!")
    start = raw.find(value)
    return (start, start + len(value)), value, quoted
