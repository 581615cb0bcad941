"""Recorded answers put through the serving code's decision and answer check, with no model."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from greenroute.benchmark.trials import Handling, Trial
from greenroute.chat import Side
from greenroute.errors import BadInput
from greenroute.footprint.accounting import Footprint, local_footprint
from greenroute.quality.check import check_answer
from greenroute.quality.profile import shipped_profile
from greenroute.routing.decide import decide
from greenroute.routing.limits import MEASURED_PARAMS_B, shipped_limits
from greenroute.routing.scorers import RULES, load_learned
from greenroute.routing.signals import read_signals
from greenroute.routing.types import Device, LocalModel
from greenroute.settings import Settings
from greenroute.training.datasets import Row
from greenroute.training.recorded import size_named_by


def recorded_model(rows: Sequence[Row], params_b: float | None = None) -> LocalModel:
    """The one model that answered. Its size is read from its name unless it is given."""
    named_size = size_named_by(rows)
    name = next((row.model for row in rows if row.model), None)
    if name and not (params_b or named_size):
        raise BadInput(f"The name {name} doesn't give the model's size. Add --params-b.")
    return LocalModel(name or "an unnamed model", params_b or named_size or MEASURED_PARAMS_B)


def estimate(seconds: float, settings: Settings) -> Footprint:
    return local_footprint(seconds, settings.assumed_watts, settings.grid_intensity)


def replay(rows: Iterable[Row], model: LocalModel, settings: Settings) -> list[Trial]:
    """What a healthy device with the shipped limits and thresholds does with each row."""
    scorer, problem = load_learned(settings.home) if settings.scorer == "learned" else (RULES, None)
    if problem:
        raise BadInput(problem)
    limits, profile = shipped_limits(model.params_b), shipped_profile(model)

    def handle(row: Row) -> Handling:
        request = row.request
        signals = read_signals(request)
        decision = decide(signals, model, Device(), limits, scorer, settings.max_input_tokens)
        if decision.route is Side.CLOUD:
            return Handling(task=decision.task, tried=False, kept=False, reason=decision.reason)
        check = check_answer(request, signals, row.local_answer, profile)
        kept = check.passed or not settings.answer_check
        return Handling(
            task=decision.task,
            tried=True,
            kept=kept,
            reason=decision.reason if kept else check.reasons[0],
            local_seconds=row.seconds or 0.0,
            local_spent=estimate(row.seconds or 0.0, settings),
            latency=row.seconds if kept else None,
        )

    answered = [row for row in rows if row.answer is not None]
    if not answered:
        raise BadInput("No row has a recorded `answer`. Leave out --recorded to run the model.")
    return [Trial(**structs.asdict(row), handling=handle(row)) for row in answered]
