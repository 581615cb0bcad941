"""Stop sequences and a token limit, for a back end that can't be given them exactly."""

from greenroute.chat import Finish

_CHARACTERS_PER_TOKEN = 4


class Cutoff:
    def __init__(self, stops: tuple[str, ...], max_tokens: int | None) -> None:
        # Set once the answer has been cut.
        self.finish: Finish | None = None
        self.tokens = 0.0
        # The tail that may yet turn out to begin a stop sequence.
        self.held = ""
        self._stops = [stop for stop in stops if stop]
        self._hold = max(map(len, self._stops), default=1) - 1
        self._max_tokens = max_tokens

    def feed(self, text: str, tokens_so_far: int | None) -> str:
        """The part of the answer that is now safe to pass on."""
        before = self.tokens
        self.tokens = tokens_so_far or before + len(text) / _CHARACTERS_PER_TOKEN
        if self._max_tokens and self.tokens > self._max_tokens:
            # Tokens are counted by the chunk, so the cut inside one is proportional.
            share = (self._max_tokens - before) / (self.tokens - before)
            text, self.tokens = text[: round(len(text) * share)], self._max_tokens
            self.finish = "length"
        text, self.held = self.held + text, ""
        if found := [at for stop in self._stops if (at := text.find(stop)) >= 0]:
            self.finish = "stop"
            return text[: min(found)]
        if self._hold and self.finish is None:
            text, self.held = text[: -self._hold], text[-self._hold :]
        return text
