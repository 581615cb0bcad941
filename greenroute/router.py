"""Routing as a library call, with no server, database or network."""

import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from greenroute.chat import ChatRequest, Message
from greenroute.errors import BadInput
from greenroute.messages import parse_messages
from greenroute.routing.decide import decide
from greenroute.routing.limits import MEASURED_PARAMS_B, shipped_limits
from greenroute.routing.scorers import RULES, load_learned
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Decision, Device, LocalModel

_HEALTHY = Device()


class Router:
    """Decides for a text-only local model of the given size, on a healthy device.

    `home` is a data folder holding a scorer from `greenroute train`, to use for the shipped one.
    """

    def __init__(
        self,
        local_params_b: float = MEASURED_PARAMS_B,
        scorer: Literal["rules", "learned"] = "rules",
        *,
        max_input_tokens: int = 1500,
        home: Path | str | None = None,
    ) -> None:
        if not isinstance(local_params_b, int | float) or not 0 < local_params_b < math.inf:
            raise BadInput(
                "local_params_b is the model's size in billions of parameters, such as 1.7, "
                f"not {local_params_b!r}."
            )
        if scorer not in ("rules", "learned"):
            raise BadInput(f"scorer is 'rules' or 'learned', not {scorer!r}.")
        self._scorer = RULES
        if scorer == "learned":
            self._scorer, problem = load_learned(Path(home) if home else None)
            if problem:
                warnings.warn(problem, stacklevel=2)
        self._model = LocalModel(f"a {local_params_b:g}B model", local_params_b)
        self._limits = shipped_limits(local_params_b)
        self._max_input_tokens = max_input_tokens

    def decide(self, prompt_or_messages: str | Sequence[Mapping[str, Any]]) -> Decision:
        """Route one prompt, or a conversation given as OpenAI-style messages."""
        if isinstance(prompt_or_messages, str):
            messages: tuple[Message, ...] = (Message("user", prompt_or_messages),)
        else:
            messages = parse_messages(prompt_or_messages)
        signals = read_signals(ChatRequest(messages))
        return decide(
            signals, self._model, _HEALTHY, self._limits, self._scorer, self._max_input_tokens
        )
