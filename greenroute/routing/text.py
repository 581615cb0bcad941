"""Text as the rules see it: words, numbers and an estimate of tokens."""

import re
import string

_SPELLED = "one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: value for value, word in enumerate(_SPELLED.split(), 1)} | {
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "hundred": 100,
    "thousand": 1000,
}
# `words` turns every digit into 0, so that a phrase can match any number.
NUMBER_TOKENS = frozenset(NUMBER_WORDS) | {"0" * digits for digits in range(1, 8)} | {"00k", "000k"}

_SPACES = b"$&()*-/<=>@[\\]^_`{|}~"
_FOLD = bytes.maketrans(
    string.ascii_uppercase.encode() + b"123456789" + b"?!:\n" + b";" + _SPACES,
    string.ascii_lowercase.encode() + b"0" * 9 + b"...\n" + b"," + b" " * len(_SPACES),
)
_SHAPE = bytes.maketrans(
    string.ascii_letters.encode() + string.digits.encode(), b"a" * 26 + b"A" * 26 + b"0" * 10
)
_DIGITS_ALONE = bytes(byte if bytes([byte]).isdigit() else ord(" ") for byte in range(256))
_TYPOGRAPHY = re.compile("[‘’“”«»–—…¿¡×÷]")
_PLAIN = dict(zip("‘’“”«»–—…¿¡×÷", '\'\'""""--.  */', strict=True))
_ENDINGS = ".?!: \r\n"
_SAMPLE = 128


def plain(text: str) -> str:
    """Typographic marks as their ASCII forms, one character for one."""
    return text if text.isascii() else _TYPOGRAPHY.sub(lambda mark: _PLAIN[mark[0]], text)


def words(text: str) -> list[str]:
    """Lower-case words without apostrophes. Every sentence ends in ".", and a comma is ";"."""
    folded = (
        f"{text.rstrip(_ENDINGS)}\n".replace(" - ", ", ")
        .encode(errors="replace")
        .translate(_FOLD, b"'")
        .decode()
    )
    folded = folded.replace(". ", "\n").replace(", ", " ; ").replace(".", "").replace("0,", "0")
    folded = folded.replace("\n", " . ").replace(",", " ; ")
    if "+" in folded:
        folded = folded.replace("c++", "cpp").replace("+", " ")
    return folded.replace("%", " % ").replace('"', ' " ').split()


def shape(text: str) -> bytes:
    """The text with every letter as "a" or "A" and every digit as "0"."""
    return text.encode(errors="replace").translate(_SHAPE)


def count_figures(text: str) -> int:
    """How many numbers are written in digits."""
    return len(text.encode(errors="replace").translate(_DIGITS_ALONE, b".").split())


def extra_bytes(text: str) -> int:
    """UTF-8 bytes beyond one a character: 1 for each Cyrillic or Arabic letter, 2 for CJK."""
    return 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)


def estimate_tokens(text: str) -> int:
    """About 4 characters a token in English, 1 in figures, and less than 1 in CJK scripts."""
    size = len(text)
    tokens = size / 4 + extra_bytes(text) / 2
    if size > 4 * _SAMPLE:
        # An odd stride, so that the sample doesn't fall in step with "1,2,3".
        sample = shape(text[:: size // _SAMPLE | 1])
        tokens += 0.75 * size * sample.count(b"0") / len(sample)
    return int(tokens + 0.75)
