"""The seven checks. Deciding is a pure function: no I/O, no model call, no clock."""

from collections.abc import Mapping

from greenroute.chat import Side
from greenroute.routing.scorers import Scorer
from greenroute.routing.types import Check, CheckId, Decision, Device, LocalModel, Signals, Task

MIN_BATTERY_PERCENT = 20
# Room that the model's window must leave for the answer.
_ANSWER_TOKENS = 512
_GIGABYTE = 1e9

_WORK = {
    Task.CHAT: "small talk",
    Task.QA: "a question",
    Task.SUMMARY: "a summary",
    Task.REWRITE: "a rewrite",
    Task.TRANSLATION: "a translation",
    Task.EXTRACTION: "a question about supplied text",
    Task.CLASSIFICATION: "a classification",
    Task.BRAINSTORM: "a list of ideas",
    Task.SHORT_MESSAGE: "a short message",
    Task.CREATIVE: "creative writing",
    Task.LONG_FORM: "long-form writing",
    Task.SHORT_CODE: "a short code question",
    Task.CODE: "programming",
    Task.MATH: "maths",
    Task.ANALYSIS: "analysis or planning",
}
# Looking a member up on its enum is slow enough to show in a decision.
_TASK_TYPE, _DEVICE_MODE, _BATTERY, _INPUT_LENGTH, _CONFIDENCE, _COMPLEXITY, _MEMORY = CheckId
_LOCAL, _CLOUD = Side


def decide(
    signals: Signals,
    model: LocalModel,
    device: Device,
    limits: Mapping[Task, float],
    scorer: Scorer,
    max_input_tokens: int = 1500,
) -> Decision:
    task, tokens, battery = signals.task, signals.input_tokens, device.battery_percent
    complexity, parts = scorer.score(signals)
    limit = limits[task]
    lacking = _lacking(signals, model)
    window = model.context_tokens
    room = min(max_input_tokens, window - min(_ANSWER_TOKENS, window // 2))
    charged = battery is None or device.plugged_in or battery >= MIN_BATTERY_PERCENT
    checks = (
        Check(_TASK_TYPE, lacking is None, lacking or task, "supported"),
        Check(
            _DEVICE_MODE, not device.low_spec, "low-spec" if device.low_spec else "normal", "normal"
        ),
        Check(_BATTERY, charged, "no battery" if battery is None else battery, MIN_BATTERY_PERCENT),
        Check(_INPUT_LENGTH, tokens <= room, tokens, room),
        Check(_CONFIDENCE, task != "unknown", task, "classified"),
        Check(_COMPLEXITY, complexity <= limit, complexity, limit),
        _memory(model, device),
    )
    for check in checks:
        if not check.passed:
            route, reason = _CLOUD, _explain(check, signals, model)
            break
    else:
        route = _LOCAL
        reason = (
            f"This is {_WORK[task]} with complexity {complexity:.2f}, "
            f"within {model.name}'s limit of {limit:.2f}."
        )
    return Decision(route, task, complexity, limit, reason, checks, scorer.name, parts)


def _lacking(signals: Signals, model: LocalModel) -> str | None:
    if signals.task == "image":
        return "draw pictures"
    if signals.has_images and not model.vision:
        return "see images"
    if signals.has_tools and not model.tools:
        return "call tools"
    return None


def _memory(model: LocalModel, device: Device) -> Check:
    """In gigabytes. A model that is loaded needs no more."""
    needed = round(model.memory_bytes / 1e7) / 100
    if model.loaded or device.available_bytes is None:
        return Check(_MEMORY, True, "loaded" if model.loaded else "not measured", needed)
    enough = device.available_bytes >= model.memory_bytes
    return Check(_MEMORY, enough, round(device.available_bytes / _GIGABYTE, 2), needed)


def _explain(check: Check, signals: Signals, model: LocalModel) -> str:
    value, threshold = check.value, check.threshold
    if check.id is _COMPLEXITY:
        # Two decimals would show a near miss as "0.42, above 0.42".
        digits = 3 if f"{value:.2f}" == f"{threshold:.2f}" else 2
        return (
            f"This is {_WORK[signals.task]} with complexity {value:.{digits}f}, "
            f"above {model.name}'s limit of {threshold:.{digits}f}."
        )
    if check.id is _CONFIDENCE:
        if "unreadable" in signals.features:
            return "The request is in a language that the rules can't read, so it is unclassified."
        return "The request could not be classified, so nothing shows that it is easy."
    if check.id is _INPUT_LENGTH:
        return f"The input is about {value:,} tokens, over the local limit of {threshold:,}."
    if check.id is _TASK_TYPE:
        return f"The request needs a model that can {value}, and {model.name} can't."
    if check.id is _BATTERY:
        return f"The battery is unplugged and at {value:.3g}%, under the {threshold}% minimum."
    if check.id is _MEMORY:
        return f"Loading {model.name} needs {threshold} GB of memory, and {value} GB is available."
    return "This device is set to low-spec mode."
