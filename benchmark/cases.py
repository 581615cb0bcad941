"""The verdicts that a comparison replays, from a data file or from the log."""

from collections.abc import Iterable

from msgspec import Struct

from greenroute.store import Store
from greenroute.store.records import Source, Verdict
from greenroute.training import check_fit
from greenroute.training.datasets import Row
from greenroute.training.scorer_fit import Example, examples_of, examples_of_verdicts
from greenroute.tuning.table import one_per_answer


class Case(Struct, frozen=True):
    """A prompt's signals and the verdict on its local answer, with whatever else is left of it."""

    example: Example
    prompt: str | None
    seconds: float | None
    # A file has the answer itself. The log has only what the answer check made of it.
    row: Row | None = None
    logged: Verdict | None = None
    # What the row teaches the answer check: read once, though every fold fits to it.
    check_example: check_fit.Example | None = None

    @property
    def key(self) -> str:
        return self.example.key

    @property
    def weak(self) -> bool:
        return self.example.weak

    @property
    def checkable(self) -> bool:
        return self.row is None or self.row.answer is not None


def cases_of_rows(rows: Iterable[Row]) -> list[Case]:
    return [
        Case(example, row.prompt, row.seconds, row=row, check_example=check_fit.example_of(row))
        for row in rows
        for example in examples_of([row])
    ]


def cases_of_log(store: Store, model_name: str) -> list[Case]:
    """One case for each request with a verdict."""
    verdicts = {
        verdict.key: verdict
        for verdict in one_per_answer(store.verdicts.read(model=model_name, signals=True))
        if verdict.source is not Source.CALIBRATION
    }
    requests = store.requests.find(verdicts)
    cases = []
    for example in examples_of_verdicts(verdicts.values()):
        prompt = seconds = None
        if logged := requests.get(example.key):
            prompt = logged.request.prompt if logged.request else None
            seconds = sum(a.seconds for a in logged.outcome.attempts if a.side == "local")
        cases.append(Case(example, prompt, seconds, logged=verdicts[example.key]))
    return cases
