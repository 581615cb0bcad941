"""How familiar a prompt's words are to a small model, and whether they are English at all."""

from itertools import repeat

from greenroute.routing.shipped import DATA, read_table
from greenroute.routing.text import NUMBER_TOKENS, extra_bytes

_TABLE = read_table("languages.toml")
_ENGLISH = frozenset(_TABLE["english"].split())
_FOREIGN = frozenset(" ".join(_TABLE["foreign"].values()).split())

# Commonest first, under one line of credit.
_LISTED = (DATA / "words.txt").read_text(encoding="utf-8").partition("\n")[2].split()
# Apostrophes are dropped, so "Australia's" is looked up as "australias".
_RANKS = {f"{word}s": rank for rank, word in enumerate(_LISTED[:8000])}
_RANKS |= {word: rank for rank, word in enumerate(_LISTED) if rank < _RANKS.get(word, rank + 1)}
_RANKS |= dict.fromkeys([*_ENGLISH, *_TABLE["informal"].split(), *NUMBER_TOKENS, *'.;"%#'], 0)
UNLISTED = len(_LISTED)


def ranks(words: list[str]) -> list[int]:
    """Each distinct word's place in the list, commonest first; `UNLISTED` if it has none."""
    return sorted(map(_RANKS.get, set(words), repeat(UNLISTED)))


def is_unreadable(instruction: str, words: list[str], unlisted: int) -> bool:
    """Whether the instruction is in another language, or in none."""
    extra = extra_bytes(instruction)
    if not (unlisted or extra) and _FOREIGN.isdisjoint(words):
        return False
    english = len(_ENGLISH.intersection(words))
    foreign = len(_FOREIGN.intersection(words))
    if foreign > english and foreign + unlisted > 1:
        return True
    if extra:
        # Unspaced scripts have few "words", so weigh them by their letters. Emoji don't count.
        other_letters = sum(map(str.isalpha, filter("\u024f".__lt__, instruction)))
        if other_letters > 3 * english:
            return True
    spelled = {word for word in words if word.isalpha()}
    strange = len(spelled) - sum(map(_RANKS.__contains__, spelled))
    return strange > 1 and strange > 0.6 * len(spelled) and english < 2
