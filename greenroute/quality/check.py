"""Judge a local answer: the hard rules first, then the weighted doubt."""

from greenroute.chat import Answer, ChatRequest
from greenroute.quality.draft import Draft
from greenroute.quality.evidence import CAUSES, is_greedy, read_evidence
from greenroute.quality.profile import CLEAR_DOUBT, CheckProfile, logistic
from greenroute.quality.rules import EARLY_RULES, RULES, TOOL_CALL_RULES, Rule
from greenroute.quality.types import AnswerCheck
from greenroute.routing.types import Part, Signals, Task

# Early stopping reads only this much of the end, so that its cost does not grow with the answer.
_RECENT_CHARS = 1600


def check_answer(
    request: ChatRequest, signals: Signals, answer: Answer, profile: CheckProfile
) -> AnswerCheck:
    """The verdict on an answer. An unfinished one is not blamed for what it has yet to say."""
    draft = Draft(request, signals, answer)
    if failed := apply_rules(draft, TOOL_CALL_RULES if answer.tool_calls else RULES):
        return failed
    if answer.tool_calls:
        return AnswerCheck(True, ("The tool call is well formed.",))
    if not answer.logprobs:
        return AnswerCheck(True, ("No hard rule fired; there were no log-probabilities to weigh.",))

    evidence = read_evidence(draft)
    doubt, parts = weigh(evidence, signals.task, profile)
    greedy = is_greedy(request)
    threshold = profile.thresholds[signals.task] if greedy else CLEAR_DOUBT
    passed = doubt <= threshold
    if passed:
        reason = f"No hard rule fired, and the doubt ({doubt:.2f}) is within {threshold:.2f}."
    else:
        cause = _cause(evidence, signals.task, profile)
        reason = f"The answer is doubtful ({doubt:.2f}, over {threshold:.2f}): {cause}."
    return AnswerCheck(passed, (reason,), (), doubt, threshold, parts, greedy)


def gone_wrong(request: ChatRequest, signals: Signals, answer: Answer) -> AnswerCheck | None:
    """A failed verdict if an answer still being written is past saving, else None."""
    if len(answer.text) <= _RECENT_CHARS:
        return apply_rules(Draft(request, signals, answer), EARLY_RULES)
    recent = Answer(answer.text[-_RECENT_CHARS:], tokens=answer.tokens, logprobs=answer.logprobs)
    draft = Draft(request, signals, recent)
    draft.structured |= "```" in answer.text
    return apply_rules(draft, {"looping": RULES["looping"]})


def apply_rules(draft: Draft, rules: dict[str, Rule]) -> AnswerCheck | None:
    fired = {name: reason for name, rule in rules.items() if (reason := rule(draft))}
    if not fired:
        return None
    doubt = 1.0 if draft.answer.logprobs else None
    return AnswerCheck(False, tuple(fired.values()), rules=tuple(fired), doubt=doubt)


def weigh(
    evidence: dict[str, float], task: Task, profile: CheckProfile
) -> tuple[float, tuple[Part, ...]]:
    """The doubt, and the parts in log-odds that add up to it. Only a hard rule gives 1."""
    parts = [Part("task", profile.bases[task])]
    parts += [
        Part(name, weight * value)
        for name, weight in profile.weights[task].items()
        if (value := evidence[name])
    ]
    return min(logistic(sum([part.value for part in parts])), 0.999), tuple(parts)


def _cause(evidence: dict[str, float], task: Task, profile: CheckProfile) -> str:
    excess = {
        name: weight * (evidence[name] - profile.usual.get(name, 0.0))
        for name, weight in profile.weights[task].items()
    }
    worst = max(excess, key=excess.__getitem__)
    return CAUSES[worst] if excess[worst] > 0 else "this model is often weak on such requests"
