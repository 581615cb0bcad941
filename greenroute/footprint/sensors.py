"""The power sensors that need no root. Each gives watts, or None when it can't just now."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

Kind = Literal["cpu", "gpu", "battery"]
# Takes the seconds since its last reading.
Sensor = Callable[[float], float | None]


def find_sensors(sysfs: Path) -> dict[Kind, Sensor]:
    found: dict[Kind, Sensor | None] = {
        "cpu": _rapl(sysfs / "class/powercap"),
        "gpu": _nvml(),
        "battery": _battery(sysfs / "class/power_supply"),
    }
    return {kind: sensor for kind, sensor in found.items() if sensor}


class _EnergyCounter:
    """One RAPL zone: microjoules that count up and wrap around."""

    def __init__(self, zone: Path) -> None:
        self._file = zone / "energy_uj"
        self._wraps_at = int((zone / "max_energy_range_uj").read_text()) + 1
        self._last: int | None = int(self._file.read_text())

    def joules(self) -> float | None:
        before, self._last = self._last, _number(self._file)
        if before is None or self._last is None:
            return None
        return (self._last - before) % self._wraps_at / 1e6


def _rapl(folder: Path) -> Sensor | None:
    # The other zones would count twice: cores lie within their package, and `psys` holds them all.
    zones = [
        zone
        for zone in folder.glob("intel-rapl:*")  # AMD's processors use the same name
        if _word(zone / "name").startswith(("package", "dram"))
    ]
    try:
        counters = [_EnergyCounter(zone) for zone in zones]
    except (OSError, ValueError):  # most kernels let only root read them
        return None

    def read(seconds: float) -> float | None:
        joules = _total([counter.joules() for counter in counters])
        return None if joules is None else joules / seconds

    return read if counters else None


def _nvml() -> Sensor | None:
    import pynvml

    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
        cards = [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(count)]
    except pynvml.NVMLError:
        return None

    def watts(card: object) -> float | None:
        with suppress(pynvml.NVMLError):
            return float(pynvml.nvmlDeviceGetPowerUsage(card)) / 1000
        return None

    cards = [card for card in cards if watts(card) is not None]
    return (lambda _: _total([watts(card) for card in cards])) if cards else None


def _battery(folder: Path) -> Sensor | None:
    # A wireless mouse is listed here too, with the scope "Device".
    batteries = [
        supply
        for supply in folder.glob("*")
        if _word(supply / "type") == "Battery" and _word(supply / "scope") != "Device"
    ]

    def read(_: float) -> float | None:
        return _total([_drain(b) for b in batteries if _word(b / "status") == "Discharging"])

    return read if batteries else None


def _drain(battery: Path) -> float | None:
    # Some drivers report a discharge as negative.
    if microwatts := _number(battery / "power_now"):
        return abs(microwatts) / 1e6
    microamps, microvolts = _number(battery / "current_now"), _number(battery / "voltage_now")
    return abs(microamps * microvolts) / 1e12 if microamps and microvolts else None


def _total(parts: list[float | None]) -> float | None:
    """None unless every part is known: a partial sum would pass for a low reading."""
    known = [part for part in parts if part is not None]
    return sum(known) if parts and len(known) == len(parts) else None


def _word(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return ""


def _number(file: Path) -> int | None:
    try:
        return int(_word(file))
    except ValueError:
        return None
