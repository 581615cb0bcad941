"""What a decision is made from, and what it says."""

from enum import StrEnum

from msgspec import Struct

from greenroute.chat import Side


class Task(StrEnum):
    CHAT = "chat"
    QA = "qa"
    SUMMARY = "summary"
    REWRITE = "rewrite"
    TRANSLATION = "translation"
    EXTRACTION = "extraction"
    CLASSIFICATION = "classification"
    BRAINSTORM = "brainstorm"
    SHORT_MESSAGE = "short_message"
    CREATIVE = "creative"
    LONG_FORM = "long_form"
    SHORT_CODE = "short_code"
    CODE = "code"
    MATH = "math"
    ANALYSIS = "analysis"
    IMAGE = "image"
    UNKNOWN = "unknown"


class CheckId(StrEnum):
    TASK_TYPE = "task_type"
    DEVICE_MODE = "device_mode"
    BATTERY = "battery"
    INPUT_LENGTH = "input_length"
    CONFIDENCE = "confidence"
    COMPLEXITY = "complexity"
    MEMORY = "memory"


class LocalModel(Struct, frozen=True):
    name: str
    params_b: float
    # The window that requests really run with, not the trained one.
    context_tokens: int = 4096
    memory_bytes: int = 0
    loaded: bool = False
    tools: bool = False
    vision: bool = False


class Device(Struct, frozen=True):
    """The machine that runs the local model. The defaults are a healthy one."""

    low_spec: bool = False
    # None: no battery, or the model runs on another machine.
    battery_percent: float | None = None
    plugged_in: bool = True
    available_bytes: int | None = None


class Signals(Struct, frozen=True):
    """Everything the rules read from a request. Holds none of its text, so it is always logged."""

    task: Task
    # All that would be sent: system text, history, tools and the newest turn.
    input_tokens: int
    # Named numeric evidence, shared by both scorers and the answer check.
    features: dict[str, float]
    # An app's own housekeeping call, such as titling a chat.
    background: bool = False
    has_images: bool = False
    has_tools: bool = False


class Part(Struct, frozen=True):
    """One named contribution to a score."""

    name: str
    value: float


class Check(Struct, frozen=True):
    id: CheckId
    passed: bool
    value: float | str | None
    threshold: float | str | None


class Override(Struct, frozen=True):
    """Something outside the seven checks that settled the route."""

    id: str
    reason: str


class Decision(Struct, frozen=True):
    route: Side
    task: Task
    complexity: float
    limit: float
    reason: str
    checks: tuple[Check, ...]
    scorer: str
    parts: tuple[Part, ...]
    override: Override | None = None
