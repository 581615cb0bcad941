"""Whether what follows "password" is the password, or only talk or code about it."""

import re

from greenroute.privacy.values import Found, Span, Value, is_code, is_filled_in, is_uuid, unwrap
from greenroute.routing.vocabulary import ranks

# What people say of a password, as opposed to what they choose as one.
_ORDINARY_WORDS = frozenset(
    """about again all also always and any anything are bad being best better blank bool both but
    can case char click common complex correct different difficult easier easy either empty enough
    even ever everything false field fine for forgotten from gone good great hard have here hidden
    how important incorrect insecure int invalid just kept kinda known least less like long longer
    lost made mandatory maybe minimum missing more most much must necessary never new nil none not
    nothing now null off often okay old one only optional out over please plain pretty quite random
    rather reset right safe same secure sensitive sent set short shown similar simple some
    something still stolen str string strong stronger stuck such text than that the their them then
    there this too true two undefined under unique unknown valid varchar very visible way weak
    weaker what when where whether which why will with without written wrong yes you your
    abgelaufen falsch incorrecta incorrecto""".split()  # noqa: SIM905
)
_DESCRIBING_ENDINGS = ("ed", "ing", "ly", "able", "ible")
# Ranks in the router's word list: words that hold a sentence together, and everyday words.
_GRAMMAR_WORDS = 150
_EVERYDAY_WORDS = 2500
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*!?")
_REST_OF_CLAUSE = re.compile(r"(?: [A-Za-z]+)+(?=[.,;?!\n\0]|\Z)")
# What stands beside the word without being a password: algorithms, dates, sizes, ports, addresses.
_TECHNICAL = re.compile(
    r"(?:sha|aes|md|rsa|argon|pbkdf|bcrypt|base|utf|wpa|oauth|fido)-?\d+\w{0,2}$|2fa|1password$"
    r"|\d{4}-\d\d-\d\d$|\d{1,3}-?[a-z]{3,}(?:-[a-z]+)*$(?<=[st])|\d+:\d+$|[\w.]+@\w+\.[a-z]+$",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?:~?/|[A-Za-z]:\\)[\w./\\-]*$")
# "I forgot the password for the shop and my username is ..."
_SOMETHING_ELSE = re.compile(
    r"\b(?:and|but) (?:\w+ )+(?:\w*name|email|number|id) \w+ $", re.IGNORECASE
)
_DEFINING = re.compile(r"\b(?:an?|what|which)(?: \w+)? pass\w+ \w+ $", re.IGNORECASE)


def assigned(found: Found) -> list[Span]:
    """After "password:" or "password =", anything but code, a placeholder or a sentence."""
    value = unwrap(found.raw)
    return [] if is_code(found, value) else _chosen(found, value)


def stated(found: Found) -> list[Span]:
    """After "my password is", a plain word too, unless it describes the password."""
    value = unwrap(found.raw)
    if _SOMETHING_ELSE.search(found.before):
        return []
    if _is_cryptic(value.text):
        return _chosen(found, value)
    if _DEFINING.search(found.before) and not value.quoted:
        return []
    # "if password is self.old" is code, but nobody's own password is a variable.
    return _chosen(found, value) if "my " in found.before.lower() else assigned(found)


def mentioned(found: Found) -> list[Span]:
    """Merely near the word, only what no sentence would hold: "with password hunter2"."""
    value = unwrap(found.raw)
    text = value.text
    if " " in text or is_uuid(text) or is_code(found, value) or _TECHNICAL.match(text):
        return []
    if _SOMETHING_ELSE.search(found.before):
        return []
    return _chosen(found, value) if _is_cryptic(text) or value.quoted else []


def cryptic(found: Found) -> list[Span]:
    """Where the word may mean something else, as "pass" does, quotes are not enough."""
    text = unwrap(found.raw).text
    return mentioned(found) if _is_cryptic(text) and not text.isdigit() else []


def pin(found: Found) -> list[Span]:
    # India's postcode is a six-digit PIN too.
    postal = len(found.raw) == 6 and re.search(r"(?i)pin ?code|postal|address", found.before)
    return [] if postal else [(0, len(found.raw))]


def _chosen(found: Found, value: Value) -> list[Span]:
    text = value.text
    # A prompt string ends where a value would begin: input("Password: ") or print('Pin:', pin).
    if len(text) < 3 or text[0] in "), " or not is_filled_in(text) or _PATH.match(text):
        return []
    # Chinese and Japanese go on without spaces, and passwords aren't typed in them.
    if ord(text[0]) >= 0x3000 and not _is_cryptic(text):
        return []
    if value.quoted or not _WORD.fullmatch(text):
        return [] if text.lower() in _ORDINARY_WORDS else [value.span]
    goes_on = found.raw == text and re.match(r" \w", found.after)
    rest = _REST_OF_CLAUSE.match(found.after) if goes_on else None
    if rest and _is_passphrase([text, *rest[0].split()]):
        return [(value.span[0], value.span[1] + rest.end())]
    word = text.lower().rstrip("!")
    # "Password: click here" is a sentence, but "my password is summer." is not about summer.
    if goes_on and not re.match(r" (?:and|but|so)\b", found.after):
        talk = _describes(word) or _rank(word) < _EVERYDAY_WORDS
    else:
        talk = word in _ORDINARY_WORDS or (text.islower() and _describes(word))
    return [] if talk else [value.span]


def _is_passphrase(words: list[str]) -> bool:
    """Four or more words with none of the small ones that a sentence would need."""
    return len(words) >= 4 and not any(
        _describes(word) or _rank(word) < _GRAMMAR_WORDS for word in map(str.lower, words[1:])
    )


def _describes(word: str) -> bool:
    return (
        word in _ORDINARY_WORDS
        or word.startswith("case-")
        or (word.endswith(_DESCRIBING_ENDINGS) and not word.endswith("fly"))
    )


def _is_cryptic(text: str) -> bool:
    digits = sum(map(str.isdigit, text))
    marked = len(text) >= 6 and (digits > 0 or bool(re.search(r"\w[!#$%&*^]\w", text)))
    return digits >= 4 or marked


def _rank(word: str) -> int:
    return ranks([word.replace("'", "").replace("’", "")])[0]
