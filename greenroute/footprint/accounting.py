"""Energy, water and CO2e of an attempt. Nothing is rounded here; see docs/footprint.md."""

from msgspec import Struct

DEFAULT_WATTS = 25.0
DEFAULT_GRID_INTENSITY = 458.0  # g CO2e per kWh: Ember's 2025 world average


class Footprint(Struct, frozen=True):
    energy_wh: float = 0.0
    water_ml: float = 0.0
    co2_g: float = 0.0

    def __add__(self, other: "Footprint") -> "Footprint":
        return Footprint(
            self.energy_wh + other.energy_wh,
            self.water_ml + other.water_ml,
            self.co2_g + other.co2_g,
        )

    def __sub__(self, other: "Footprint") -> "Footprint":
        return self + other * -1

    def __mul__(self, times: float) -> "Footprint":
        return Footprint(self.energy_wh * times, self.water_ml * times, self.co2_g * times)


NOTHING = Footprint()
# Google's median Gemini text prompt, August 2025.
CLOUD_CALL = Footprint(energy_wh=0.24, water_ml=0.26, co2_g=0.03)


def local_footprint(
    seconds: float, watts: float = DEFAULT_WATTS, grid_intensity: float = DEFAULT_GRID_INTENSITY
) -> Footprint:
    energy_wh = watts * seconds / 3600
    return Footprint(energy_wh, 0.0, energy_wh / 1000 * grid_intensity)


def break_even_watts(cloud_calls_avoided: float, local_seconds: float) -> float | None:
    """The extra draw at which all local work, discarded or not, costs what it saved."""
    if local_seconds <= 0:
        return None
    return cloud_calls_avoided * CLOUD_CALL.energy_wh * 3600 / local_seconds
