"""The connections to one Ollama, and what it says about its models.

Only /api/tags and /api/chat are needed. Servers that imitate Ollama often lack the rest.
"""

import asyncio
import re
from base64 import b64encode
from functools import cached_property
from pathlib import Path

import aiohttp
import httpx
import msgspec
import ollama
from msgspec import Struct, structs

from greenroute.errors import BackendError, Fault
from greenroute.providers.address import parse_address
from greenroute.routing.types import LocalModel
from greenroute.settings import Settings

# All that the two clients raise. The last two are a reply that can't be parsed.
CLIENT_ERRORS = (
    ollama.ResponseError,
    httpx.HTTPError,
    aiohttp.ClientError,
    OSError,
    ValueError,
    TypeError,
)
_REPLY_SECONDS = 5
_SIZE = re.compile(r"(?<![\d.])(\d{1,4}(?:\.\d{1,3})?) ?([bm])\b", re.IGNORECASE)


class _Details(Struct, frozen=True):
    family: str | None = None
    parameter_size: str | None = None


class _Tag(Struct, frozen=True):
    name: str = ""
    model: str = ""
    size: int = 0
    digest: str = ""
    details: _Details | None = None
    # The `ollama` package drops these two, which mark a stub for a model on another host.
    remote_host: str | None = None
    remote_model: str | None = None


class _Tags(Struct):
    models: list[_Tag] | None


def full_name(name: str) -> str:
    """The form in which Ollama compares names."""
    return name.lower() if ":" in name.rpartition("/")[2] else f"{name.lower()}:latest"


def is_cloud_name(name: str) -> bool:
    return full_name(name).endswith((":cloud", "-cloud"))


def find_model(models: list[LocalModel], name: str) -> LocalModel | None:
    return next((model for model in models if full_name(model.name) == full_name(name)), None)


class OllamaApi:
    """Neither client goes through a proxy or follows a redirect: prompts go to this address."""

    def __init__(self, url: str, settings: Settings) -> None:
        address = parse_address(url)
        self.url = address.with_user(None)
        self._headers = {"Content-Type": "application/json"}
        if address.user:
            login = f"{address.user}:{address.password or ''}".encode()
            self._headers["Authorization"] = f"Basic {b64encode(login).decode()}"
        self._settings = settings
        self._described: dict[_Tag, LocalModel | None] = {}

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_REPLY_SECONDS),
        )

    @cached_property
    def client(self) -> ollama.AsyncClient:
        return ollama.AsyncClient(
            f"{self.url.scheme}://{self.url.host_subcomponent}:{self.url.port}{self.url.path}",
            follow_redirects=False,
            trust_env=False,
            auth=self._authorise,
            # Plain HTTP has no use for the certificates, which are slow to load.
            verify=self.url.scheme == "https",
        )

    def _authorise(self, request: httpx.Request) -> httpx.Request:
        # The package adds OLLAMA_API_KEY, a key to Ollama's cloud, whatever the host.
        request.headers.pop("Authorization", None)
        request.headers.update(self._headers)
        return request

    async def close(self) -> None:
        if "session" in vars(self):
            await self.session.close()
        if "client" in vars(self):
            await self.client.close()  # type: ignore[no-untyped-call]

    def unreachable(self) -> BackendError:
        return BackendError(Fault.DOWN, f"Ollama is not answering at {self.url}.")

    async def answers(self) -> bool:
        try:
            await self._tags()
        except BackendError:
            return False
        return True

    async def installed(self) -> list[LocalModel]:
        """The chat models that run on Ollama's own machine. Raises `BackendError`."""
        tags = [
            tag
            for tag in await self._tags()
            if not (tag.remote_host or tag.remote_model or is_cloud_name(tag.name or tag.model))
        ]
        new = [tag for tag in tags if tag not in self._described]
        loaded, guesses = await asyncio.gather(
            self._loaded(), asyncio.gather(*map(self._describe, new))
        )
        described = dict(zip(new, guesses, strict=True)) | self._described
        return [
            structs.replace(model, loaded=full_name(model.name) in loaded)
            for tag in tags
            if (model := described[tag])
        ]

    async def upload(self, path: Path, digest: str) -> None:
        """The package's `create_blob` goes to a thread and back for every 32 kB, twice."""
        with path.open("rb") as file:
            url = self.url / "api/blobs" / digest
            async with self.session.post(url, data=file, allow_redirects=False) as response:
                if not response.ok:
                    raise ollama.ResponseError(await response.text(), response.status)

    async def _tags(self) -> list[_Tag]:
        try:
            async with (
                asyncio.timeout(_REPLY_SECONDS),
                self.session.get(self.url / "api/tags", allow_redirects=False) as response,
            ):
                tags = msgspec.json.decode(await response.read(), type=_Tags).models or []
        except (aiohttp.ClientError, OSError):
            raise self.unreachable() from None
        except (ValueError, msgspec.DecodeError):
            raise BackendError(
                Fault.DOWN, f"{self.url} answers (HTTP {response.status}), but not as Ollama does."
            ) from None
        if {"auto:latest", "cloud:latest"} <= {full_name(tag.name) for tag in tags}:
            raise BackendError(Fault.DOWN, f"{self.url} is a GreenRoute, not an Ollama.")
        return tags

    async def _loaded(self) -> set[str]:
        try:
            async with asyncio.timeout(_REPLY_SECONDS):
                running = await self.client.ps()
        except CLIENT_ERRORS:
            return set()
        return {full_name(model.name or model.model or "") for model in running.models}

    async def _describe(self, tag: _Tag) -> LocalModel | None:
        """None for a model that can't chat."""
        try:
            async with asyncio.timeout(_REPLY_SECONDS):
                shown = await self.client.show(tag.name or tag.model)
        except CLIENT_ERRORS:
            return self._model(tag, ollama.ShowResponse(model_info=None))
        self._described[tag] = model = self._model(tag, shown)
        return model

    def _model(self, tag: _Tag, shown: ollama.ShowResponse) -> LocalModel | None:
        name, details, info = (
            tag.name or tag.model,
            tag.details or _Details(),
            shown.modelinfo or {},
        )
        embeds = "embed" in name.lower() or "bert" in (details.family or "")
        capabilities = shown.capabilities or ([] if embeds else ["completion"])
        if "completion" not in capabilities:
            return None
        count = info.get("general.parameter_count") or _guess_parameters(tag, details)
        trained = info.get(f"{info.get('general.architecture')}.context_length")
        window = self._settings.context_tokens
        return LocalModel(
            name,
            params_b=count / 1e9,
            context_tokens=min(window, trained or window),
            # The cache and buffers come on top of the file: 1.82 GB on disk was 2.74 GB in memory.
            memory_bytes=tag.size + int(min(0.5 * tag.size, 2e9)),
            tools="tools" in capabilities,
            vision="vision" in capabilities,
        )


def _guess_parameters(tag: _Tag, details: _Details) -> float:
    if size := _SIZE.search(f"{details.parameter_size} {tag.name or tag.model}"):
        return float(size[1]) * (1e9 if size[2] in "bB" else 1e6)
    # A byte a parameter errs on the small side, which sends more to the cloud.
    return tag.size or 1e9
