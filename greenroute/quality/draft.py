"""An answer beside its request, read once for all the rules and signals."""

import re
import string
from functools import cached_property

from greenroute.chat import Answer, ChatRequest
from greenroute.routing.instruction import Prompt, split_prompt
from greenroute.routing.types import Signals, Task

_PUNCTUATION = string.punctuation.encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_ITEM = re.compile(r"\n(?:\d{1,3}[.)]|[-*•]) +([^\n]+)")
_CODE_TASKS = (Task.CODE, Task.SHORT_CODE)


def split_words(text: str) -> list[bytes]:
    """Lower-case words without punctuation; as bytes, which split several times faster."""
    return text.encode(errors="replace").lower().translate(_TO_SPACES).split()


class Draft:
    def __init__(self, request: ChatRequest, signals: Signals, answer: Answer) -> None:
        self.request = request
        self.task = signals.task
        self.features = signals.features
        self.answer = answer
        self.text = answer.text.strip()
        # Only an answer that the model ended itself can be blamed for what it lacks.
        self.finished = answer.finish == "stop" and not request.sampling.stop
        self.code = self.task in _CODE_TASKS or "```" in self.text
        # Code, tables and JSON repeat themselves and break the rules of prose.
        self.structured = (
            self.code
            or request.json_schema is not None
            or self.text.startswith(("{", "[", "<"))
            or "|\n|" in self.text
        )
        self.words = split_words(self.text)
        # The top-level items of its lists, without their markers.
        self.items: list[str] = _ITEM.findall("\n" + self.text)

    @cached_property
    def _prompt(self) -> Prompt:
        return split_prompt(self.request.prompt)

    @cached_property
    def instruction(self) -> str:
        """What the newest turn asks for, in lower case, without what it quotes or pastes."""
        return self._prompt.instruction.lower()

    @cached_property
    def instruction_words(self) -> set[bytes]:
        return set(split_words(self.instruction))

    @property
    def material(self) -> str:
        return self._prompt.material

    @cached_property
    def source(self) -> str:
        """All that the model was shown, in lower case."""
        return "\n".join([message.text for message in self.request.messages]).lower()

    @cached_property
    def source_words(self) -> set[bytes]:
        return set(split_words(self.source))

    @cached_property
    def vocabulary(self) -> set[bytes]:
        return set(self.words)

    @cached_property
    def repeated_phrases(self) -> float:
        """The share of its four-word phrases that it has used before."""
        words = self.words
        if len(words) < 8:
            return 0.0
        phrases = set(zip(words, words[1:], words[2:], words[3:], strict=False))
        return 1 - len(phrases) / (len(words) - 3)

    @cached_property
    def body(self) -> str:
        """The text without an opening such as "Sure, here it is:"."""
        opening, _, rest = self.text.partition("\n")
        return rest.strip() if rest and opening.rstrip().endswith(":") else self.text
