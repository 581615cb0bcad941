"""Every model's limits at one moment, and how they are read from the store."""

from collections.abc import Iterable, Mapping
from datetime import UTC, date

from msgspec import Struct

from greenroute.quality.profile import CheckProfile
from greenroute.routing.feedback import WINDOW, Evidence, Standing, tune_limit
from greenroute.routing.limits import shipped_limits
from greenroute.routing.scorers import RULES, Scorer
from greenroute.routing.types import LocalModel, Task
from greenroute.store import Store
from greenroute.store.records import Source, Verdict
from greenroute.tuning.choices import STATE_KEY, Choices, fitted_profile


class _Window(Struct, frozen=True):
    """One task's newest verdicts, handed from table to table until they change."""

    verdicts: tuple[Verdict, ...] = ()
    # By scorer and shipped limit.
    standings: dict[tuple[str, float], Standing] = {}


class Table:
    """Never changed once built, so readers need no lock. Only `refreshed` does any I/O."""

    def __init__(
        self, target: float, scorers: Mapping[str, Scorer], day: date, revision: int = -1
    ) -> None:
        self._target = target
        self._scorers = scorers
        self._day = day
        self._revision = revision
        self._choices: dict[str, Choices] = {}
        self._windows: dict[tuple[str, Task], _Window] = {}
        self._limits: dict[tuple[str, float, str], dict[Task, float]] = {}
        self._profiles: dict[tuple[str, float], CheckProfile] = {}

    def refreshed(self, store: Store, today: date) -> "Table":
        """The table as the store has it now, reading again only the tasks that have changed."""
        # Read first: a write that lands during the reads below is then seen again next time.
        revision = store.revision()
        if (revision, today) == (self._revision, self._day):
            return self
        table = Table(self._target, self._scorers, today, revision)
        table._choices = store.state.get(STATE_KEY, dict[str, Choices]) or {}
        changed = store.verdicts.changed(max(self._revision, 0))
        for key in changed | self._windows.keys():
            name, task = key
            since = table.choices(name).resets.get(task)
            if key in changed or since != self.choices(name).resets.get(task):
                newest = store.verdicts.recent(name, task, WINDOW, since)
                table._windows[key] = _Window(one_per_answer(newest))
            elif today != self._day:
                table._windows[key] = _Window(self._windows[key].verdicts)
            else:
                table._windows[key] = self._windows[key]
        return table

    def choices(self, model_name: str) -> Choices:
        return self._choices.get(model_name) or Choices()

    def verdicts(self, model_name: str, task: Task) -> tuple[Verdict, ...]:
        return self._window(model_name, task).verdicts

    def limits(self, model: LocalModel, scorer: str) -> dict[Task, float]:
        key = (model.name, model.params_b, scorer)
        if key not in self._limits:
            tuned = {task: s.limit for task, s in self.standings(model, scorer).items()}
            self._limits[key] = tuned | self.choices(model.name).pins
        return self._limits[key]

    def standings(self, model: LocalModel, scorer: str) -> dict[Task, Standing]:
        """Where the verdicts alone put each limit."""
        standings = {}
        for task, shipped in shipped_limits(model.params_b).items():
            window = self._window(model.name, task)
            if (scorer, shipped) not in window.standings:
                evidence = [
                    _evidence(verdict, self._scorers[scorer]) for verdict in window.verdicts
                ]
                standing = tune_limit(shipped, evidence, self._day, self._target)
                window.standings[scorer, shipped] = standing
            standings[task] = window.standings[scorer, shipped]
        return standings

    def profile(self, model: LocalModel) -> CheckProfile:
        key = (model.name, model.params_b)
        if key not in self._profiles:
            self._profiles[key] = fitted_profile(model, self.choices(model.name).fits[-1])
        return self._profiles[key]

    def _window(self, model_name: str, task: Task) -> _Window:
        return self._windows.get((model_name, task)) or _Window()


def one_per_answer(oldest_first: Iterable[Verdict]) -> tuple[Verdict, ...]:
    """The person's thumb where there is one, or else the newest score."""
    verdicts = list(oldest_first)
    chosen = {verdict.key: verdict for verdict in verdicts}
    chosen |= {verdict.key: verdict for verdict in verdicts if verdict.source is Source.THUMB}
    return tuple(verdict for verdict in verdicts if chosen[verdict.key] is verdict)


def _evidence(verdict: Verdict, scorer: Scorer) -> Evidence:
    if scorer is RULES or verdict.signals is None:
        complexity, _ = verdict.scorers[RULES.name]
    else:
        # Not the logged complexity: `train` may have replaced the learned scorer since.
        complexity, _ = scorer.score(verdict.signals)
    return Evidence(
        day=verdict.created_at.astimezone(UTC).date(),
        complexity=complexity,
        acceptable=bool(verdict.acceptable),
        thumb=verdict.source is Source.THUMB,
        discarded=verdict.discarded,
    )
