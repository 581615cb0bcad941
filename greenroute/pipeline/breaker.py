"""Remembering that a back end is failing, so that not every request waits for it."""

from time import monotonic

from greenroute.errors import BackendError, Fault

# One broken answer is bad luck; this many in a row is an outage.
_BROKEN_RUN = 3
_FIRST_PAUSE = {Fault.DOWN: 2.0, Fault.BROKEN: 2.0, Fault.SETUP: 10.0, Fault.STALLED: 15.0}
_LONGEST_PAUSE = 30.0
_UNSTATED_QUOTA_PAUSE = 60.0


class Breaker:
    def __init__(self) -> None:
        self._error: BackendError | None = None
        self._until = 0.0
        self._pause = 0.0
        self._broken_run = 0

    @property
    def cause(self) -> BackendError | None:
        """The failure that the back end is resting from, if it is."""
        return self._error if self._error and monotonic() < self._until else None

    def succeeded(self) -> None:
        self._broken_run = 0
        self._pause = 0.0
        # An answer that was already under way says nothing about the quota.
        if self._error and self._error.fault is not Fault.QUOTA:
            self._error = None

    def failed(self, error: BackendError) -> None:
        if error.fault is Fault.REJECTED:
            return
        if error.fault is Fault.BROKEN:
            self._broken_run += 1
            if self._broken_run < _BROKEN_RUN:
                return
        if error.fault is Fault.QUOTA:
            pause = _UNSTATED_QUOTA_PAUSE if error.retry_after is None else error.retry_after
        elif self.cause:
            return  # requests that fail together are one outage
        else:
            pause = max(_FIRST_PAUSE[error.fault], 2 * self._pause)
            pause = self._pause = min(pause, _LONGEST_PAUSE)
        # A fresh error holds no traceback, and so none of the request that failed.
        self._error = BackendError(error.fault, str(error), error.retry_after)
        self._until = monotonic() + pause
