"""Finding secrets in what would be sent, and masking them in what is stored."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import cast

import msgspec
import re2
from msgspec import Struct

from greenroute.chat import ChatRequest
from greenroute.errors import KeptPrivate, SettingsError
from greenroute.privacy.patterns import RULES, Rule
from greenroute.privacy.values import Found
from greenroute.settings import Settings

MASK = "[masked]"
HOW_TO_SEND = 'To send it to the cloud deliberately, choose the model "cloud".'
_CONTEXT_BYTES = 60
# Bounds the search for echoes, which would otherwise grow with secrets times text.
_MOST_ECHOES = 200


class Secret(Struct, frozen=True):
    kind: str
    value: bytes
    start: int


class Gate:
    def __init__(self, settings: Settings) -> None:
        own_keys = [key for key in (settings.gemini_api_key, settings.api_key) if key]
        rules = [
            *RULES,
            # A very short key would match ordinary words.
            *(Rule("credential", re2.escape(key)) for key in own_keys if len(key) >= 12),
            *(Rule("match for a private pattern", p) for p in settings.private_patterns),
        ]
        options = re2.Options()
        options.log_errors = False
        options.max_mem = 32 << 20
        self._rules = []
        # One pass over the text says which rules are worth running; usually none is.
        self._any = re2.Set.SearchSet(options)
        for rule in rules:
            try:
                pattern = re2.compile(rule.pattern.encode(), options)
            except re2.error as error:
                raise SettingsError(
                    f"The private pattern {rule.pattern!r} is not valid RE2 syntax: {error}"
                ) from None
            self._rules.append((rule, pattern))
            self._any.Add(rule.pattern.encode())
        self._any.Compile()

    def scan(self, request: ChatRequest) -> tuple[Secret, ...]:
        """The secrets anywhere in the request: any turn, tool call, tool or schema."""
        # NUL ends a value, and the line breaks let a user's ^ and $ work in multi-line mode.
        return tuple(self._find(_utf8("\n\0\n".join(_texts(request)))))

    def admit(self, request: ChatRequest) -> None:
        """Raise unless the request may go to the cloud. Every cloud call passes here."""
        if request.model == "cloud":
            return
        if request.model != "auto":
            raise KeptPrivate("Only the local model was asked for.")
        if secrets := self.scan(request):
            raise KeptPrivate(f"{objection(secrets)} {HOW_TO_SEND}")

    def mask(self, text: str, echoes: Iterable[Secret] = ()) -> str:
        """Mask the text's secrets, and any of `echoes`, which an answer may repeat bare."""
        original = _utf8(text)
        pieces, done = [], 0
        for secret in sorted(self._find(original), key=lambda s: s.start):
            if secret.start >= done:
                pieces += [original[done : secret.start], MASK.encode()]
            done = max(done, secret.start + len(secret.value))
        masked = b"".join(pieces) + original[done:]
        for value in sorted({s.value for s in islice(echoes, _MOST_ECHOES)}, key=len, reverse=True):
            masked = masked.replace(value, MASK.encode())
        return text if masked == original else masked.decode(errors="replace")

    def _find(self, text: bytes) -> Iterator[Secret]:
        # The stubs mistake what Match returns: the indexes of the patterns that matched.
        matched = cast("list[int] | None", self._any.Match(text))
        for index in sorted(matched or ()):
            rule, pattern = self._rules[index]
            group = pattern.groupindex.get(b"value", 0)
            for match in pattern.finditer(text):
                # A user's pattern may name the value in only one of its alternatives.
                start, end = match.span(group if match.start(group) >= 0 else 0)
                if start == end:
                    continue
                if rule.confirm is None:
                    yield Secret(rule.kind, text[start:end], start)
                    continue
                before = text[max(0, start - _CONTEXT_BYTES) : start].decode(errors="ignore")
                value = text[start:end].decode()
                after = text[end : end + _CONTEXT_BYTES].decode(errors="ignore")
                onward, done = value + after, 0
                for first, last in rule.confirm(Found(before, value, after)):
                    start += len(onward[done:first].encode())
                    done = first
                    yield Secret(rule.kind, onward[first:last].encode(), start)


def objection(secrets: tuple[Secret, ...]) -> str:
    return f"The request holds a {secrets[0].kind}, so it stays on this device."


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _texts(request: ChatRequest) -> Iterator[str]:
    for message in request.messages:
        yield message.text
        for call in message.tool_calls:
            yield msgspec.json.encode(call.arguments).decode()
    yield from request.sampling.stop
    if request.tools or request.json_schema:
        yield msgspec.json.encode((request.tools, request.json_schema)).decode()
