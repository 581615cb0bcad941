"""The state of this machine, and which model suits it."""

from contextlib import suppress

import psutil

from greenroute.routing.types import Device, LocalModel

# Models for one narrow job, which make poor all-round assistants whatever their size.
_SPECIALISTS = ("code", "guard", "math", "ocr", "sql", "-base", "-text")


def read_device(low_spec: bool) -> Device:
    battery = None
    # Some systems have no such sensor, and some expose one that can't be read.
    with suppress(AttributeError, OSError, NotImplementedError):
        battery = psutil.sensors_battery()
    return Device(
        low_spec,
        battery.percent if battery else None,
        battery is None or battery.power_plugged is not False,
        # Unlike free memory, this counts the page cache that the system would give up.
        psutil.virtual_memory().available,
    )


def fits(model: LocalModel, device: Device) -> bool:
    available = device.available_bytes
    return model.loaded or available is None or model.memory_bytes <= available


def best_model(models: list[LocalModel], device: Device) -> LocalModel | None:
    """The largest all-round model that fits in memory, or the smallest if none does."""

    def merit(model: LocalModel) -> tuple[bool, float]:
        return not any(word in model.name.lower() for word in _SPECIALISTS), model.params_b

    if fitting := [model for model in models if fits(model, device)]:
        return max(fitting, key=merit)
    return min(models, key=lambda model: model.memory_bytes, default=None)
