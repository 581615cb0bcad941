"""The speed benchmark: GreenRoute beside its peers, all on loopback."""

from msgspec import Struct


class Figure(Struct, frozen=True):
    name: str
    value: float
    unit: str
    peer: str | None = None
    peer_value: float | None = None

    @property
    def times_better(self) -> float | None:
        if self.peer_value is None:
            return None
        rate = self.unit.endswith("/s")
        return self.value / self.peer_value if rate else self.peer_value / self.value
