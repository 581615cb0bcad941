"""The local engine: finds, starts or sets up Ollama and a model, and keeps watch over them."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from yarl import URL

from greenroute.errors import BackendError, Fault, SetupError
from greenroute.providers import address, programs
from greenroute.providers.device import best_model, fits, read_device
from greenroute.providers.ollama import OllamaProvider
from greenroute.providers.ollama_api import find_model, is_cloud_name
from greenroute.providers.process import SharedOllama
from greenroute.providers.setup import Setup
from greenroute.providers.status import EngineStatus, State
from greenroute.routing.types import Device, LocalModel
from greenroute.settings import Settings

_SECONDS_BETWEEN_LOOKS: dict[State, float] = {"ready": 5, "down": 0.5}
_FIRST_LOOK_SECONDS = 2
# However many requests report a fault, looks are at least this far apart.
_REST_SECONDS = 0.05
_RESTART_PAUSE_SECONDS = 10

log = logging.getLogger(__name__)


class LocalEngine:
    """One background task owns all changes. `status`, `model` and `device` are its snapshots.

    With a cloud key, or with `ask_first`, nothing is downloaded before `consent()`.
    """

    def __init__(
        self,
        settings: Settings,
        on_message: Callable[[str], None] | None = None,
        *,
        ask_first: bool = False,
    ) -> None:
        self._settings = settings
        self._on_message = on_message
        self._configured = address.configured_address(settings)
        self._folder = settings.home / "ollama"
        self._server = SharedOllama(self._folder)
        self._setup = Setup(self._folder, settings, self._show)

        self.remote = not address.is_this_machine(self._configured or URL(address.USUAL_URL))
        self.provider = OllamaProvider(str(self._configured or address.USUAL_URL), settings)
        self.status = EngineStatus("starting", "Looking for Ollama.")
        self.device = Device(settings.low_spec)
        self.model: LocalModel | None = None
        # What a set-up would download, once one is known to be needed.
        self.offer: str | None = None

        self._models: list[LocalModel] = []
        self._chosen = settings.local_model
        self._located = self._configured is not None
        # Another machine's disk is never filled unasked.
        self._consented = not (settings.gemini_api_key or ask_first or self.remote)
        self._failure: str | None = None
        self._restart_at = self._warm_until = 0.0
        self._watcher: asyncio.Task[None] | None = None
        self._loading: asyncio.Task[None] | None = None
        self._wake, self._heard, self._settled = asyncio.Event(), asyncio.Event(), asyncio.Event()

    @property
    def lack(self) -> str:
        """What is missing, when something is."""
        if not self._located:
            return "Ollama is not installed."
        wanted = self._settings.local_model or "chat model"
        others = ", ".join(model.name for model in self._models[:10])
        return (
            f"Ollama has no {wanted} (it has {others})." if others else f"Ollama has no {wanted}."
        )

    async def start(self) -> None:
        """Return once it is known what is there. Anything slow goes on in the background."""
        self._watcher = asyncio.create_task(self._watch())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._heard.wait(), _FIRST_LOOK_SECONDS)

    async def ready(self) -> None:
        """Wait until no start or download is under way. `status` says how it ended."""
        await self._settled.wait()

    async def close(self) -> None:
        tasks = [task for task in (self._watcher, self._loading) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.provider.close()
        await self._server.leave()

    def consent(self) -> None:
        """Allow the download, or try a failed one again."""
        self._consented, self._failure = True, None
        if self.status.state in ("needs_consent", "missing") and self._settings.setup:
            self._show(EngineStatus("starting", "Starting the set-up."))
        self._wake.set()

    def report(self, error: BackendError) -> None:
        """A request met this fault."""
        if error.fault is Fault.DOWN and self.model:
            self._show(EngineStatus("down", self._with_fix(error)))
        if error.fault is not Fault.REJECTED:
            self._wake.set()

    def touch(self) -> None:
        """Someone is about to ask: load the model, or keep it from being unloaded."""
        model = self.model
        if model is None or self.device.low_spec or not fits(model, self.device):
            return
        idle = self._loading is None or self._loading.done()
        if idle and monotonic() > self._warm_until:
            self._warm_until = monotonic() + min(60, self._settings.keep_warm_seconds / 2)
            self._loading = asyncio.create_task(self.provider.load(model.name))
            self._loading.add_done_callback(lambda _: self._wake.set())

    async def installed(self) -> list[LocalModel]:
        """The chat models that run on Ollama's own machine."""
        if self._located and self.status.state != "down":
            with suppress(BackendError):
                self._models = await self.provider.api.installed()
        return self._models

    async def find(self, name: str) -> LocalModel | None:
        return find_model(self._models, name) or find_model(await self.installed(), name)

    async def _watch(self) -> None:
        while True:
            self._wake.clear()
            try:
                await self._look()
            except BackendError as error:
                self._show(EngineStatus("down", self._with_fix(error)))
            except Exception as error:
                if not isinstance(error, SetupError | OSError):
                    log.exception("Looking after Ollama failed")
                self._restart_at = monotonic() + _RESTART_PAUSE_SECONDS
                self._show(EngineStatus("down", str(error) or "Looking after Ollama failed."))
            await asyncio.sleep(max(_REST_SECONDS, self._restart_at - monotonic()))
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS.get(self.status.state, 2)):
                    await self._wake.wait()

    async def _look(self) -> None:
        if not self.remote:
            self.device = await asyncio.to_thread(read_device, self._settings.low_spec)
        if is_cloud_name(self._setup.model):
            detail = f"{self._setup.model} runs in Ollama's cloud. Change GREENROUTE_LOCAL_MODEL."
            self._show(EngineStatus("missing", detail))
        elif not await self._find_model() and self._may_download():
            await self._download()

    async def _find_model(self) -> bool:
        return await self._locate() and await self._choose()

    async def _locate(self) -> bool:
        """Point the provider at an Ollama, starting one if need be. False if there is none."""
        if self._configured or self._server.running:
            return True
        if not self._server.joined:
            ours = address.is_own_address(URL(address.USUAL_URL), self._settings)
            if not ours and await self.provider.api.answers():
                self._located = True
                return True
            if self._located:
                # The user stopped their Ollama, or is updating it: no cause to start another.
                raise self.provider.api.unreachable()
        users, private = programs.users_program(), self._setup.program.find()
        if (program := users or private) is None:
            return False
        self._show(EngineStatus("starting", f"Starting Ollama ({program})."))
        self._settings.make_home()
        environment = {} if users else programs.private_environment(self._folder)
        url = await self._server.join(program, environment)
        replaced, self.provider = self.provider, OllamaProvider(url, self._settings)
        self._located, self._warm_until = True, 0.0
        await replaced.close()
        return True

    async def _choose(self) -> bool:
        self._models = await self.provider.api.installed()
        # Once chosen, a model is kept: its limits and thresholds are its own.
        model = find_model(self._models, self._chosen) if self._chosen else None
        if model is None and self._settings.local_model is None:
            model = best_model(self._models, self.device)
        if model is None:
            return False
        # A model that the user later removes is not fetched again unasked.
        self._chosen, self.offer, self._consented = model.name, None, False
        detail = f"The local model is {model.name}, on Ollama at {self.provider.api.url}."
        self._show(EngineStatus("ready", detail), model)
        return True

    def _may_download(self) -> bool:
        """If not, the status says why."""
        self.offer = self._setup.describe(with_program=not self._located)
        if self._failure:
            self._show(EngineStatus("missing", self._failure))
        elif not self._settings.setup:
            fix = "Run" if self._located else "Install it from https://ollama.com and run"
            fix += f" `ollama pull {self._setup.model}`, or run `greenroute serve` with set-up on."
            self._show(EngineStatus("missing", f"{self.lack} {fix}"))
        elif not self._consented:
            ask = f"If you agree, GreenRoute will download {self.offer}."
            self._show(EngineStatus("needs_consent", f"{self.lack} {ask}"))
        else:
            self._show(EngineStatus("downloading", f"{self.lack} Downloading {self.offer}."))
        return self.status.state == "downloading"

    async def _download(self) -> None:
        try:
            if not self._located:
                await self._setup.fetch_program()
            if not await self._find_model():
                await self._setup.fetch_model(self.provider.api)
                if not await self._choose():
                    raise SetupError(f"{self._setup.model} is not a chat model that runs locally.")
        except SetupError as error:
            retry = "Try again in the web app, or restart; what was downloaded is kept."
            self._failure = f"{error} {retry}"
            self._show(EngineStatus("missing", self._failure))

    def _with_fix(self, error: BackendError) -> str:
        if self._server.joined:
            return f"{error} GreenRoute restarts it if it has stopped; see {self._server.log}."
        return f"{error} Start it with `ollama serve`, or correct GREENROUTE_OLLAMA_URL."

    def _show(self, status: EngineStatus, model: LocalModel | None = None) -> None:
        if self._on_message and status.detail != self.status.detail:
            self._on_message(status.detail)
        self.status, self.model = status, model
        self._heard.set()
        if status.state in ("starting", "downloading"):
            self._settled.clear()
        else:
            self._settled.set()
