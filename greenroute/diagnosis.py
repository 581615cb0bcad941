"""What `greenroute doctor` looks at. Nothing is downloaded and no prompt is sent."""

import asyncio
from collections.abc import Callable
from typing import Literal

from fastapi import FastAPI
from msgspec import Struct

from greenroute.api import guard
from greenroute.errors import BackendError, Fault, GreenRouteError
from greenroute.privacy.gate import Gate
from greenroute.providers.device import fits
from greenroute.providers.engine import LocalEngine
from greenroute.providers.status import size_text
from greenroute.routing.scorers import load_learned
from greenroute.routing.types import Device, LocalModel
from greenroute.settings import Settings, load_settings
from greenroute.store import Store


class Finding(Struct, frozen=True):
    name: str
    # A warning limits what GreenRoute can do. A problem needs fixing.
    status: Literal["ok", "warning", "problem"]
    # What was found, and the fix if one is needed.
    detail: str


async def diagnose() -> list[Finding]:
    try:
        settings = load_settings()
        settings.make_home()
    except GreenRouteError as error:
        return [Finding("settings", "problem", str(error))]
    local, cloud = await asyncio.gather(_local(settings), _cloud(settings))
    return [
        _tried("settings", _check_settings, settings),
        _tried("database", _check_database, settings),
        *local,
        cloud,
        _scorer(settings),
    ]


def _tried(name: str, check: Callable[[Settings], str], settings: Settings) -> Finding:
    try:
        return Finding(name, "ok", check(settings))
    except GreenRouteError as error:
        return Finding(name, "problem", str(error))


def _check_settings(settings: Settings) -> str:
    # These two refuse the settings that are wrong only in their own terms.
    Gate(settings)
    guard.install(FastAPI(), settings)
    return f"The data folder is {settings.home}."


def _check_database(settings: Settings) -> str:
    with Store(settings) as store:
        return f"It opens, and has counted {store.stats().requests:,} requests."


def _scorer(settings: Settings) -> Finding:
    _, problem = load_learned(settings.home)
    if problem:
        return Finding("scorer", "warning", problem)
    return Finding("scorer", "ok", f"The {settings.scorer} scorer decides.")


async def _local(settings: Settings) -> list[Finding]:
    try:
        engine = LocalEngine(settings, ask_first=True)
    except GreenRouteError as error:
        return [Finding("local model", "problem", str(error))]
    try:
        await engine.start()
        await engine.ready()
    finally:
        await engine.close()
    if engine.model is None:
        detail = engine.status.detail
        if engine.status.state == "needs_consent":
            detail = f"{engine.lack} Run `greenroute serve`, which downloads {engine.offer}."
        return [Finding("local model", "problem", detail)]
    return [
        Finding("local model", "ok", f"{engine.status.detail} {_abilities(engine.model)}"),
        _device(engine.device, engine.model),
    ]


def _abilities(model: LocalModel) -> str:
    return (
        f"It has {model.params_b:.2g}B parameters and a window of {model.context_tokens:,} tokens, "
        f"{'can' if model.tools else 'cannot'} call tools "
        f"and {'can' if model.vision else 'cannot'} read images."
    )


def _device(device: Device, model: LocalModel) -> Finding:
    if device.low_spec:
        detail = "GREENROUTE_LOW_SPEC is set, so every request prefers the cloud."
        return Finding("device", "warning", detail)
    if device.available_bytes is None:
        return Finding("device", "ok", "Ollama is on another machine, so this one is not checked.")
    detail = f"{size_text(device.available_bytes)} of memory is available, and the model " + (
        "is loaded." if model.loaded else f"needs about {size_text(model.memory_bytes)}."
    )
    if not fits(model, device):
        fix = "Close other programs, or name a smaller model in GREENROUTE_LOCAL_MODEL."
        return Finding("device", "warning", f"{detail} {fix}")
    if device.battery_percent is not None:
        source = "plugged in" if device.plugged_in else "unplugged"
        detail += f" The battery is at {device.battery_percent:.0f}%, {source}."
    return Finding("device", "ok", detail)


async def _cloud(settings: Settings) -> Finding:
    if not settings.gemini_api_key:
        fix = "For the cloud, set GEMINI_API_KEY to a key from https://aistudio.google.com/apikey."
        return Finding("cloud", "warning", f"There is no key, so every request stays local. {fix}")
    from greenroute.providers.gemini import GeminiProvider

    provider = GeminiProvider(settings)
    try:
        await provider.check(settings.cloud_model)
    except BackendError as error:
        return Finding("cloud", "problem" if error.fault is Fault.SETUP else "warning", str(error))
    finally:
        await provider.close()
    return Finding("cloud", "ok", f"Gemini accepts the key and has {settings.cloud_model}.")
