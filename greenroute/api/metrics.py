"""Prometheus metrics."""

import os

from fastapi import APIRouter, Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
)

from greenroute.pipeline.events import Outcome
from greenroute.service import Service

# Set by `serve --workers`, so that any worker reports for all.
SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.005, 0.025, 0.1, 0.5, 1, 2, 5, 10, 20, 60)

router = APIRouter()


class Metrics:
    def __init__(self, service: Service) -> None:
        self._service = service
        registry = self._registry = CollectorRegistry()

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"greenroute_{name}", text, labels, registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(
                f"greenroute_{name}",
                text,
                labels,
                registry=registry,
                multiprocess_mode="mostrecent",
            )

        self._requests = counter("requests", "Requests.", "served_by", "task")
        self._attempts = counter("attempts", "Model calls, by how they ended.", "side", "ending")
        self._spent = counter("spent_energy_wh", "Energy spent, discarded attempts included.")
        self._baseline = counter("baseline_energy_wh", "Energy had the cloud answered all.")
        self._seconds = Histogram(
            "greenroute_request_seconds",
            "Time to the whole answer.",
            ["served_by"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._usable = gauge("usable", "Whether a back end or the database works.", "part")
        self._queued = gauge("local_queue", "Requests at the local model.")
        self._lost = gauge("log_lost", "Requests that this worker could not log.")
        self._limit = gauge("limit", "The complexity limit of a task.", "task")
        service.observers.append(self._observe)

    def render(self) -> bytes:
        service, health = self._service, self._service.health()
        self._usable.labels("local").set(health["local"]["usable"])
        self._usable.labels("cloud").set(health["cloud"]["usable"])
        self._usable.labels("store").set(health["store"]["ok"])
        self._queued.set(health["local"]["queued"])
        self._lost.set(service.store.lost)
        for task, limit in service.tuner.limits(service.model, service.tuner.scorer).items():
            self._limit.labels(task).set(limit)
        registry = self._registry
        if SHARED_FOLDER_VARIABLE in os.environ:
            registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)

    def _observe(self, outcome: Outcome) -> None:
        served_by = outcome.served_by or "none"
        self._requests.labels(served_by, outcome.decision.task).inc()
        self._seconds.labels(served_by).observe(outcome.seconds)
        self._spent.inc(outcome.spent.energy_wh)
        self._baseline.inc(outcome.baseline.energy_wh)
        for attempt in outcome.attempts:
            self._attempts.labels(attempt.side, attempt.ending).inc()


@router.get("/metrics", include_in_schema=False)
async def metrics(request: Request) -> Response:
    return Response(request.app.state.metrics.render(), media_type=CONTENT_TYPE_LATEST)
