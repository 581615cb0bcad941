"""Finds which groups of data/phrases.toml an instruction uses, in one pass over its words."""

from collections.abc import Iterator
from functools import cache

from greenroute.routing.shipped import read_table
from greenroute.routing.text import NUMBER_TOKENS

_SECTIONS = read_table("phrases.toml")
GROUPS = frozenset(group for section in _SECTIONS.values() for group in section)
CUES = frozenset(_SECTIONS["cues"])
_OBJECTS = frozenset(_SECTIONS["objects"])
# A phrase of these groups uses its words up: no shorter or overlapping phrase matches.
_CONSUMING = frozenset({"lead", "idiom"})
_NOTHING: frozenset[str] = frozenset()


# Thousands of phrases share a few sets of groups, and most end in a node that nothing follows.
_union = cache(frozenset[str].union)
_DEAD_END: dict[str, "_Node"] = {}


class _Node:
    """A word in the tree of phrases, with the groups of every phrase that ends at it."""

    __slots__ = ("consumes", "following", "groups", "objects")

    def __init__(self) -> None:
        self.following = _DEAD_END
        self.groups = self.objects = _NOTHING
        self.consumes = False

    def add(self, pattern: list[str], group: str) -> None:
        nodes = [self]
        for slot in pattern:
            spellings = list(_spellings(slot.removesuffix("?")))
            reached = [node._child(word) for node in nodes for word in spellings]
            nodes = nodes + reached if slot.endswith("?") else reached
        named = frozenset({group})
        for node in nodes:
            node.consumes |= group in _CONSUMING
            if group in _OBJECTS:
                node.objects = _union(node.objects, named)
            else:
                node.groups = _union(node.groups, named)

    def inherit(self) -> None:
        """Give each phrase the groups of those it starts with, so that the longest says all."""
        for child in self.following.values():
            if not (child.consumes or self.consumes):
                child.groups = _union(child.groups, self.groups)
                child.objects = child.objects or self.objects
            child.inherit()

    def _child(self, word: str) -> "_Node":
        if self.following is _DEAD_END:
            self.following = {}
        if word not in self.following:
            self.following[word] = _Node()
        return self.following[word]


def _spellings(slot: str) -> Iterator[str]:
    for choice in slot.split("|"):
        stem, _, ending = choice.partition("(")
        if stem == "#":
            yield from NUMBER_TOKENS
        else:
            yield stem
        if ending:
            yield stem + ending.removesuffix(")")


def _build() -> tuple[dict[str, _Node], dict[str, _Node]]:
    anywhere, opening = _Node(), _Node()
    for section in _SECTIONS.values():
        for group, phrases in section.items():
            for phrase in map(str.strip, phrases.split(",")):
                tree = opening if phrase.startswith("^") else anywhere
                tree.add(phrase.removeprefix("^").split(), group)
    anywhere.inherit()
    opening.inherit()
    return anywhere.following, opening.following


_ANYWHERE, _OPENING = _build()


def find_groups(words: list[str]) -> set[str]:
    """The groups that these words use. "A poem about essays" has the object `verse` alone."""
    found: set[str] = set()
    objects: set[str] = set()
    opens_at = resume_at = object_at = 0
    in_subject = False
    for at, word in enumerate(words):
        if at < resume_at or not (word in _ANYWHERE or at == opens_at):
            continue
        node, end = _longest(_ANYWHERE, words, at)
        groups = node.groups
        if node.consumes:
            resume_at = end
        # "Can you" is a lead, not a question; "hi" is a lead and a greeting too.
        if at == opens_at and resume_at <= at + 1:
            opener, opener_end = _longest(_OPENING, words, at)
            groups = groups | opener.groups if groups else opener.groups
            if "produce" in opener.groups:
                end = opener_end
        if "lead" in groups:
            opens_at = end
        if "produce" in groups:
            if "produce" not in found:
                objects.clear()  # what came before the verb was background
            in_subject, object_at = False, end
        if not in_subject:
            objects |= node.objects
            ends_object = "subject" in groups or (bool(objects) and "after_object" in groups)
            in_subject = ends_object and at >= object_at and not node.objects
        found |= groups
    return found | objects


_NO_MATCH = _Node()


def _longest(tree: dict[str, _Node], words: list[str], at: int) -> tuple[_Node, int]:
    best, end = _NO_MATCH, at
    node = tree.get(words[at])
    while node is not None:
        at += 1
        if node.groups or node.objects:
            best, end = node, at
        node = node.following.get(words[at]) if at < len(words) else None
    return best, end
