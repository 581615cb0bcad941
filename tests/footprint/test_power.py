"""The power meter on made-up sysfs trees and a stand-in for NVML; no real sensor is read."""

import os
import time

import pynvml
import pytest
from pytest import approx

from greenroute.footprint.power import SAMPLE_SECONDS, PowerMeter
from greenroute.settings import Settings

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sysfs names hold colons")

ESTIMATE = (25, False)
# The counter wraps every 100 J.
WRAP = 100_000_000


class Machine:
    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        self.now = self.microjoules = self.gpu_watts = 0
        monkeypatch.setattr(pynvml, "nvmlInit", self._no_driver)

    def write(self, device, **files):
        (self.folder / "class" / device).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (self.folder / "class" / device / name).write_text(f"{value}\n")

    def with_cpu(self):
        for zone, name in {"0": "package-0", "0:0": "core", "1": "psys"}.items():
            self.write(f"powercap/intel-rapl:{zone}", name=name, max_energy_range_uj=WRAP - 1)
        self._count_energy()
        return self

    def with_gpu(self):
        self.monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
        self.monkeypatch.setattr(pynvml, "nvmlDeviceGetCount", lambda: 1)
        self.monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByIndex", lambda index: index)
        self.monkeypatch.setattr(pynvml, "nvmlDeviceGetPowerUsage", lambda _: self.gpu_watts * 1000)
        return self

    def with_battery(self, status="Discharging", **files):
        self.write("power_supply/BAT0", type="Battery", status=status, **files)
        self.write("power_supply/AC", type="Mains")
        self.write("power_supply/mouse", type="Battery", scope="Device", status="Discharging")
        return self

    def connect(self):
        self.meter = PowerMeter(Settings(home=self.folder), self.folder, lambda: self.now)
        self.meter.connect()
        return self

    def run(self, seconds, cpu=0, gpu=0, **battery):
        self.gpu_watts = gpu
        if battery:
            self.write("power_supply/BAT0", **battery)
        for _ in range(int(seconds / SAMPLE_SECONDS)):
            self.now += SAMPLE_SECONDS
            self.microjoules += int(cpu * SAMPLE_SECONDS * 1e6)
            self._count_energy()
            self.meter.sample()
        return self

    def answer(self, seconds, **draw):
        mark = self.meter.begin()
        self.run(seconds, **draw)
        return self.meter.watts(mark)

    def _count_energy(self):
        for zone in self.folder.glob("class/powercap/*"):
            (zone / "energy_uj").write_text(str(self.microjoules % WRAP))

    def _no_driver(self):
        raise pynvml.NVMLError(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


def test_without_sensors_the_default_is_called_an_estimate(machine):
    assert machine.connect().answer(2) == ESTIMATE
    assert "no power sensor is readable" in machine.meter.describe().detail


def test_rapl_less_idle_across_wraps_without_counting_a_zone_twice(machine):
    machine.with_cpu().connect().run(5, cpu=6)
    assert not machine.meter.describe().measured
    assert machine.answer(10, cpu=46) == (approx(40), True)
    source = machine.meter.describe()
    assert (source.measured, source.watts) == (True, approx(40))
    assert "RAPL" in source.detail


def test_rapl_that_only_root_can_read_is_no_sensor(machine):
    counter = machine.with_cpu().folder / "class/powercap/intel-rapl:0/energy_uj"
    counter.unlink()
    counter.mkdir()  # unreadable to root as well
    assert "no power sensor" in machine.connect().meter.describe().detail


def test_the_gpu_is_added_to_the_processor(machine):
    machine.with_cpu().with_gpu().connect().run(5, cpu=5, gpu=20)
    assert machine.answer(3, cpu=15, gpu=170) == (approx(160), True)


def test_a_gpu_alone_counts_only_when_the_model_runs_on_it(machine):
    machine.with_gpu().connect().run(5, gpu=20)
    assert machine.answer(3, gpu=23) == ESTIMATE
    assert machine.answer(3, gpu=120) == (approx(100), True)


def test_a_discharging_battery(machine):
    machine.with_battery().connect().run(5, power_now=7_000_000)
    assert machine.answer(3, power_now=25_000_000) == (approx(18), True)
    assert machine.answer(3, power_now=60_000_000, status="Charging") == ESTIMATE


def test_a_battery_that_reports_a_negative_current(machine):
    machine.with_battery(voltage_now=12_000_000).connect().run(5, current_now=-500_000)
    assert machine.answer(3, current_now=-2_000_000) == (approx(18), True)


def test_a_battery_that_has_not_updated_does_not_make_an_answer_free(machine):
    machine.with_battery().connect().run(5, power_now=7_000_000)
    assert machine.answer(2) == ESTIMATE


def test_nothing_is_measured_before_idle_is_known_or_between_two_samples(machine):
    machine.with_cpu().connect()
    assert machine.answer(3, cpu=40) == ESTIMATE
    machine.run(10, cpu=5)
    assert machine.answer(0) == ESTIMATE


def test_idle_ignores_steady_load_its_aftermath_and_other_programs(machine):
    machine.with_cpu().connect().run(4, cpu=5).run(4, cpu=30)
    for _ in range(15):
        assert machine.answer(3, cpu=45) == (approx(40), True)
        machine.run(3, cpu=20)


def test_an_abandoned_attempt_does_not_block_idle_for_ever(machine):
    machine.with_cpu().connect().meter.begin()
    machine.run(5, cpu=5)
    assert machine.answer(2, cpu=45) == (approx(40), True)


def test_watts_that_the_user_sets_win(machine):
    meter = PowerMeter(Settings(home=machine.folder, local_watts=0), machine.with_cpu().folder)
    meter.start()
    assert meter.watts(meter.begin()) == (0, False)
    assert "GREENROUTE_LOCAL_WATTS" in meter.describe().detail


def test_the_thread_samples_by_itself(machine, monkeypatch):
    monkeypatch.setattr("greenroute.footprint.power.SAMPLE_SECONDS", 0.02)
    machine.with_gpu()
    readings = iter([10_000] * 30)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetPowerUsage", lambda _: next(readings, 110_000))
    meter = PowerMeter(Settings(home=machine.folder), machine.folder)
    meter.start()
    while readings.__length_hint__():
        time.sleep(0.02)
    mark = meter.begin()
    while not mark.readings:
        time.sleep(0.02)
    assert meter.watts(mark) == (approx(100), True)
    meter.close()
