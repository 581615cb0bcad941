"""The live limits and thresholds: kept in step with the store, and changed through it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime

from greenroute.errors import BadInput, StoreError
from greenroute.quality.profile import CheckProfile, shipped_profile
from greenroute.quality.thresholds import fit_thresholds
from greenroute.routing.limits import shipped_limits
from greenroute.routing.scorers import RULES, Scorer
from greenroute.routing.types import LocalModel, Task
from greenroute.settings import Settings
from greenroute.store import Store
from greenroute.store.records import Rating
from greenroute.tuning.choices import STATE_KEY, Choices, Fit, fitted_profile
from greenroute.tuning.explain import limit_view
from greenroute.tuning.table import Table
from greenroute.tuning.views import Change, LimitView, Moved, Retrained, TaskChange

POLL_SECONDS = 1.0


class Tuner:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        scorers: Mapping[str, Scorer],
        find_model: Callable[[str], Awaitable[LocalModel | None]] | None = None,
    ) -> None:
        """`find_model` gives the size of a voted-on model that this process has not used."""
        self._store = store
        self._target = settings.quality_target
        self._scorers = scorers
        # The scorer in use. A damaged learned one is missing, and then the rules decide.
        self.scorer = settings.scorer if settings.scorer in scorers else RULES.name
        self._find_model = find_model
        self._models: dict[str, LocalModel] = {}
        self._table = Table(self._target, scorers, _today())
        self._refreshing = asyncio.Lock()
        self._closing = asyncio.Event()
        self._poller: asyncio.Task[None] | None = None

    async def start(self) -> None:
        await self.refresh()
        self._poller = asyncio.create_task(self._poll())

    async def close(self) -> None:
        # Not cancelled, which would leave its query running in a thread while the store closes.
        self._closing.set()
        if self._poller:
            await self._poller

    async def refresh(self) -> None:
        """Take up whatever has been stored since the last look, by any process."""
        async with self._refreshing:
            self._table = await asyncio.to_thread(self._table.refreshed, self._store, _today())

    def remember(self, model: LocalModel) -> None:
        """So that a vote on its answers can say what moved, even while Ollama is away."""
        self._models[model.name] = model

    def limits(self, model: LocalModel, scorer: str) -> Mapping[Task, float]:
        self.remember(model)
        return self._table.limits(model, scorer)

    def profile(self, model: LocalModel) -> CheckProfile:
        return self._table.profile(model)

    async def vote(self, request_id: str, rating: Rating | None) -> Moved | None:
        """Store the vote, and say which limit it moved, if any."""
        await self.refresh()
        earlier = self._table
        verdict = await asyncio.to_thread(self._store.vote, request_id, rating)
        await self.refresh()
        model = await self._model_named(verdict.model) if verdict.teaches else None
        if model is None:
            return None
        before, after = (
            table.limits(model, self.scorer)[verdict.task] for table in (earlier, self._table)
        )
        return None if before == after else Moved(verdict.task, before, after)

    async def describe(self, model: LocalModel) -> dict[Task, LimitView]:
        await self.refresh()
        return await asyncio.to_thread(self._describe, self._table, model)

    async def pin(self, model: LocalModel, task: Task, limit: float | None) -> None:
        """Hold a limit where it is put, or with None let the verdicts move it again."""
        if limit is not None and not 0 <= limit <= 1:
            raise BadInput(f"A limit is a number from 0 (all to the cloud) to 1, not {limit}.")
        await self._choose(model, lambda choices: choices.pinned(task, limit))

    async def reset(self, model: LocalModel, task: Task) -> None:
        """Go back to the shipped limit. The verdicts so far stay in the log, but stop counting."""
        await self._choose(model, lambda choices: choices.reset(task, datetime.now(UTC)))

    async def retrain(self, model: LocalModel, dry_run: bool = False) -> Retrained:
        """Rebuild the limits from the stored verdicts alone, and fit the thresholds to them."""
        await self.refresh()
        live, today = self._table, _today()
        blank = Table(self._target, self._scorers, today)
        rebuilt = await asyncio.to_thread(blank.refreshed, self._store, today)
        fit = await asyncio.to_thread(self._fit, rebuilt, model)
        if not dry_run:
            await self._choose(model, lambda choices: choices.refitted(fit))
        tasks = self._changes(model, live, rebuilt, fitted_profile(model, fit))
        return Retrained(model.name, not dry_run, fit.evidence if fit else 0, tasks)

    async def undo(self, model: LocalModel, dry_run: bool = False) -> Retrained:
        """Put back the thresholds from before the last retrain that changed them."""
        await self.refresh()
        live = self._table
        fits = live.choices(model.name).fits
        if len(fits) < 2:
            raise BadInput(f"There is no retrain of {model.name} to undo.")
        if not dry_run:
            await self._choose(model, Choices.undone)
        fit = fits[-2]
        tasks = self._changes(model, live, self._table, fitted_profile(model, fit))
        return Retrained(model.name, not dry_run, fit.evidence if fit else 0, tasks)

    def watch(self, model: LocalModel) -> Callable[[], Awaitable[dict[Task, TaskChange]]]:
        """A function that says how the model's table has changed since this call."""
        before = self._table

        async def changes() -> dict[Task, TaskChange]:
            await self.refresh()
            return self._changes(model, before, self._table, self._table.profile(model))

        return changes

    async def _poll(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), POLL_SECONDS)
                return
            # While the database is away, the last table stays in force.
            with suppress(StoreError):
                await self.refresh()

    async def _model_named(self, name: str) -> LocalModel | None:
        if name not in self._models and self._find_model:
            return await self._find_model(name)
        return self._models.get(name)

    async def _choose(self, model: LocalModel, change: Callable[[Choices], Choices]) -> None:
        def update(stored: dict[str, Choices] | None) -> dict[str, Choices]:
            stored = stored or {}
            return stored | {model.name: change(stored.get(model.name) or Choices())}

        await asyncio.to_thread(self._store.state.update, STATE_KEY, dict[str, Choices], update)
        await self.refresh()

    def _describe(self, table: Table, model: LocalModel) -> dict[Task, LimitView]:
        choices, shipped = table.choices(model.name), shipped_limits(model.params_b)
        views = {}
        for task, standing in table.standings(model, self.scorer).items():
            counts = self._store.verdicts.counts(model.name, task, choices.resets.get(task))
            views[task] = limit_view(task, shipped[task], standing, choices, counts)
        return views

    def _fit(self, table: Table, model: LocalModel) -> Fit | None:
        # An answer that broke a hard rule fails at any threshold, so it says nothing about one.
        evidence = [
            (task, verdict.doubt, bool(verdict.acceptable))
            for task in Task
            for verdict in table.verdicts(model.name, task)
            if verdict.doubt is not None and not verdict.broke_rule
        ]
        if not evidence:
            return None
        profile = fit_thresholds(evidence, shipped_profile(model), self._target)
        return Fit(profile.thresholds, profile.calibrated, len(evidence))

    def _changes(
        self, model: LocalModel, before: Table, after: Table, profile: CheckProfile
    ) -> dict[Task, TaskChange]:
        old, new = before.limits(model, self.scorer), after.limits(model, self.scorer)
        was, now = before.profile(model).thresholds, profile.thresholds
        return {t: TaskChange(Change(old[t], new[t]), Change(was[t], now[t])) for t in Task}


def _today() -> date:
    return datetime.now(UTC).date()
