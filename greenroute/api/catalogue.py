"""The model names that a client may choose, for both protocols' model lists."""

from msgspec import Struct

from greenroute.chat import ChatRequest
from greenroute.pipeline.events import Caller
from greenroute.pipeline.local import ALIASES
from greenroute.routing.types import LocalModel
from greenroute.service import Service


class Entry(Struct, frozen=True):
    name: str
    owner: str
    # The on-device model behind the name, if there is one now.
    local: LocalModel | None
    reaches_cloud: bool = False


def own_name(name: str) -> str:
    """Apps built for Ollama add `:latest` to a name that has no tag."""
    alias = name.lower().removesuffix(":latest")
    return alias if alias in ALIASES else name


async def list_models(service: Service) -> list[Entry]:
    installed = [Entry(model.name, "ollama", model) for model in await service.local.installed()]
    return [*(_alias(service, name) for name in ALIASES), *installed]


async def find_model(service: Service, name: str) -> Entry:
    """Raises the same `UnknownModel` that a chat with this name would."""
    if own_name(name) in ALIASES:
        return _alias(service, own_name(name))
    plan = await service.plan(ChatRequest.of("", name), Caller("ollama"))
    return Entry(plan.model.name, "ollama", plan.model)


def _alias(service: Service, name: str) -> Entry:
    local = None if name == "cloud" else service.local.model
    return Entry(name, "greenroute", local, reaches_cloud=name != "local")
