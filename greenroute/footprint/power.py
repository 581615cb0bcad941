"""The extra watts that a local attempt draws: measured above idle where possible, else assumed."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from weakref import WeakSet

from msgspec import Struct

from greenroute.footprint.accounting import DEFAULT_WATTS
from greenroute.footprint.sensors import Kind, Sensor, find_sensors
from greenroute.settings import Settings

SAMPLE_SECONDS = 0.5
# After an attempt, fans and a battery's averaged reading take a while to fall back to idle.
_SETTLE_SECONDS = 5
# Sampling ends this long after the last attempt, because polling keeps a laptop's GPU awake.
_WATCH_SECONDS = 35
_IDLE_SAMPLES = 60
_FEWEST_IDLE_SAMPLES = 4

# What is trusted, best first, with the least rise that shows that it saw the model run. A battery
# may not update during a short answer, and the model may not be on the GPU at all.
_METHODS: tuple[tuple[tuple[Kind, ...], float, str], ...] = (
    (("cpu", "gpu"), 1.0, "the processor's RAPL counters and the GPU's NVML readings"),
    (("cpu",), 1.0, "the processor's RAPL counters"),
    (("battery",), 2.0, "the battery's discharge"),
    (("gpu",), 10.0, "the GPU's NVML readings, which leave out the processor"),
)


class PowerSource(Struct, frozen=True):
    measured: bool
    watts: float
    detail: str


class Mark:
    """An attempt under way, and the readings taken wholly within it."""

    def __init__(self, started: float) -> None:
        self.started = started
        self.readings: defaultdict[Kind, list[float]] = defaultdict(list)


class PowerMeter:
    """Sensors are read on a thread of their own, so `begin` and `watts` do no I/O."""

    def __init__(
        self,
        settings: Settings,
        sysfs: Path = Path("/sys"),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._set_watts = settings.local_watts
        self._assumed_watts = settings.assumed_watts
        self._sysfs = sysfs
        self._clock = clock
        self._sensors: dict[Kind, Sensor] = {}
        self._idle: dict[Kind, deque[float]] = {}
        self._last_measured: PowerSource | None = None
        # Weak, so that an attempt that is dropped without `watts` does not stay busy for ever.
        self._marks: WeakSet[Mark] = WeakSet()
        self._sampled_at = clock()
        self._busy_at = self._sampled_at - _SETTLE_SECONDS
        self._lock = threading.Lock()
        self._wanted = threading.Event()
        self._closing = threading.Event()

    def start(self) -> None:
        if self._set_watts is None:
            threading.Thread(target=self._run, name="greenroute-power", daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        self._wanted.set()

    def begin(self) -> Mark:
        mark = Mark(self._clock())
        if self._sensors:
            with self._lock:
                self._marks.add(mark)
            self._wanted.set()
        return mark

    def watts(self, mark: Mark) -> tuple[float, bool]:
        """End an attempt: its mean draw above idle, and whether that was measured."""
        if not self._sensors:
            return self._assumed_watts, False
        with self._lock:
            self._marks.discard(mark)
            self._busy_at = self._clock()
            rise = {
                kind: sum(readings) / len(readings) - _lower_quartile(self._idle[kind])
                for kind, readings in mark.readings.items()
                if len(self._idle[kind]) >= _FEWEST_IDLE_SAMPLES
            }
        for kinds, least, name in _METHODS:
            extra = sum(max(rise.get(kind, 0.0), 0.0) for kind in kinds)
            if rise.keys() >= set(kinds) and extra >= least:
                detail = f"Measured from {name}: the last answer drew {extra:.0f} W above idle."
                self._last_measured = PowerSource(True, extra, detail)
                return extra, True
        return DEFAULT_WATTS, False

    def describe(self) -> PowerSource:
        if self._set_watts is not None:
            detail = f"Estimated at {self._set_watts:g} W, as set in GREENROUTE_LOCAL_WATTS."
            return PowerSource(False, self._set_watts, detail)
        why = (
            "this device's sensors have not measured an answer yet"
            if self._sensors
            else "no power sensor is readable. Set GREENROUTE_LOCAL_WATTS to your own figure"
        )
        detail = f"Estimated at {DEFAULT_WATTS:g} W, because {why}."
        return self._last_measured or PowerSource(False, DEFAULT_WATTS, detail)

    def connect(self) -> bool:
        """Look for sensors, which can take a second. True if there are any."""
        sensors = find_sensors(self._sysfs)
        self._idle = {kind: deque(maxlen=_IDLE_SAMPLES) for kind in sensors}
        self._sampled_at = self._clock()
        self._sensors = sensors
        return bool(sensors)

    def sample(self) -> None:
        """Read every sensor once, and credit the readings to the attempts under way or to idle."""
        start, self._sampled_at = self._sampled_at, self._clock()
        seconds = self._sampled_at - start
        readings = {kind: sensor(seconds) for kind, sensor in self._sensors.items()}
        if seconds > 10 * SAMPLE_SECONDS:  # a pause, in which a counter may have been reset
            return
        with self._lock:
            if self._marks:
                self._busy_at = self._sampled_at
            for kind, watts in readings.items():
                if watts is None:
                    continue
                if start >= self._busy_at + _SETTLE_SECONDS:
                    self._idle[kind].append(watts)
                for mark in self._marks:
                    if mark.started <= start:
                        mark.readings[kind].append(watts)

    def _run(self) -> None:
        if not self.connect():
            return
        while not self._closing.wait(SAMPLE_SECONDS):
            self._wanted.clear()
            self.sample()
            if self._sampled_at > self._busy_at + _WATCH_SECONDS and not self._closing.is_set():
                self._wanted.wait()
                self.sample()


def _lower_quartile(readings: deque[float]) -> float:
    # Not the mean: other programs' bursts would raise idle and so flatter the model.
    return sorted(readings)[len(readings) // 4]
