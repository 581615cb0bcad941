"""Our own requests at the local engine, which serves one at a time."""

from time import monotonic

_SMOOTHING = 0.3


class Ticket:
    """One request's place. `began` is when the engine got to it, or None while it queues."""

    __slots__ = ("began",)

    def __init__(self) -> None:
        self.began: float | None = None

    def begin(self) -> None:
        if self.began is None:
            self.began = monotonic()

    @property
    def busy_seconds(self) -> float:
        return 0.0 if self.began is None else monotonic() - self.began


class LocalQueue:
    def __init__(self) -> None:
        self._tickets: dict[Ticket, None] = {}
        self._typical_seconds: float | None = None
        self._last_finish = 0.0

    def __len__(self) -> int:
        return len(self._tickets)

    def join(self) -> Ticket:
        ticket = Ticket()
        if not self._tickets:
            ticket.begin()
        self._tickets[ticket] = None
        return ticket

    def leave(self, ticket: Ticket, answered: bool) -> None:
        del self._tickets[ticket]
        if answered and ticket.began is not None:
            # The gap between finishes is what the queue moves at, also on a parallel engine.
            now = monotonic()
            seconds = now - max(ticket.began, self._last_finish)
            typical = seconds if self._typical_seconds is None else self._typical_seconds
            self._typical_seconds = typical + _SMOOTHING * (seconds - typical)
            self._last_finish = now
        if self._tickets:
            next(iter(self._tickets)).begin()

    def expected_wait(self, ticket: Ticket | None = None) -> float:
        """Seconds until the engine gets to this ticket, or to a new one."""
        ahead = len(self._tickets) if ticket is None else list(self._tickets).index(ticket)
        if not ahead:
            return 0.0
        running = next(iter(self._tickets)).busy_seconds
        # An answer that is taking long is the newest sign of what the others will take.
        return ahead * max(self._typical_seconds or 0.0, running)
