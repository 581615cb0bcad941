"""The local side as the pipeline sees it: the engine, its queue and its recent failures."""

from greenroute.chat import ChatRequest
from greenroute.errors import BackendError, Fault, UnknownModel
from greenroute.footprint.accounting import Footprint, local_footprint
from greenroute.footprint.power import Mark, PowerMeter
from greenroute.pipeline.breaker import Breaker
from greenroute.pipeline.queue import LocalQueue
from greenroute.providers.engine import LocalEngine
from greenroute.providers.smollm import DEFAULT_MODEL
from greenroute.routing.types import LocalModel, Signals, Task
from greenroute.settings import Settings

ALIASES = ("auto", "local", "cloud")


class Local:
    def __init__(self, settings: Settings, engine: LocalEngine, meter: PowerMeter) -> None:
        self._settings = settings
        self.engine = engine
        self.meter = meter
        self.queue = LocalQueue()
        self.breaker = Breaker()
        self._last_seen = LocalModel(settings.local_model or DEFAULT_MODEL, 1.7)

    @property
    def model(self) -> LocalModel:
        """The model that decisions and limits are for, also while the engine is away."""
        self._last_seen = self.engine.model or self._last_seen
        return self._last_seen

    async def model_for(self, request: ChatRequest) -> LocalModel:
        if request.model in ALIASES:
            return self.model
        if model := await self.engine.find(request.model):
            return model
        if self.engine.model is None and request.model == self.model.name:
            return self.model  # so that the error names the outage
        choices = [*ALIASES, *(model.name for model in await self.engine.installed())]
        raise UnknownModel(
            f"There is no model {request.model[:100]!r}. Choose from: {', '.join(choices)}."
        )

    def unavailable(self, model: LocalModel, *, last_resort: bool = False) -> str | None:
        """Why the engine can't be used now. As a last resort, a recent outage is worth a try."""
        if self.engine.model is None and model.name == self.model.name:
            return self.engine.status.detail
        cause = self.breaker.cause
        return str(cause) if cause and not last_resort else None

    def failed(self, error: BackendError) -> None:
        self.engine.report(error)
        # The engine watches for its own return; only it answering badly needs a pause.
        if error.fault in (Fault.STALLED, Fault.BROKEN):
            self.breaker.failed(error)

    def charge(self, seconds: float, mark: Mark) -> tuple[Footprint, bool]:
        """An attempt's footprint, and whether its watts were measured."""
        if self.engine.remote:
            watts, measured = self._settings.assumed_watts, False
        else:
            watts, measured = self.meter.watts(mark)
        return local_footprint(seconds, watts, self._settings.grid_intensity), measured


def beyond(model: LocalModel, signals: Signals) -> str | None:
    """Why this model can't serve the request at all, however much we would like it to."""
    if signals.task is Task.IMAGE:
        return f"{model.name} can't draw."
    if signals.has_images and not model.vision:
        return f"{model.name} can't see images: set GREENROUTE_LOCAL_MODEL to a vision model."
    if signals.has_tools and not model.tools:
        return f"{model.name} can't call tools: set GREENROUTE_LOCAL_MODEL to a model that can."
    if signals.input_tokens >= model.context_tokens:
        return (
            f"About {signals.input_tokens:,} tokens don't fit the {model.context_tokens:,} of "
            f"{model.name}: shorten the conversation or raise GREENROUTE_CONTEXT_TOKENS."
        )
    return None
