"""How long to wait for a back end's next piece."""

import asyncio

# A stream must average this many pieces in each stall period.
_SLOWEST_PACE = 10


class Patience:
    """A budget of seconds that waiting spends and each piece partly refills.

    So silence runs it out in one stall period, and a drip that is never quite silent runs it out
    a little later. Time that the reader spends elsewhere is not counted.
    """

    def __init__(self, stall_seconds: float, head_start: float = 0) -> None:
        self._stall_seconds = stall_seconds
        self._left = stall_seconds + head_start
        self._clock = asyncio.get_running_loop().time
        self._since = self._clock()

    def wait(self) -> asyncio.Timeout:
        self._since = self._clock()
        return asyncio.timeout_at(self._since + self._left)

    def received(self, pieces: int) -> None:
        earned = pieces * self._stall_seconds / _SLOWEST_PACE
        self._left = min(self._stall_seconds, self._left - (self._clock() - self._since) + earned)
