"""Every error GreenRoute raises on purpose. Each message names the cause and, if known, the fix.

GreenRouteError
  SettingsError       a setting is wrong
  BadInput            a request, file or argument can't be used
    NotFound            no such answer or conversation
      UnknownModel      no such model
  NoAnswer            neither side could answer
    KeptPrivate         only the cloud could, and the privacy gate said no
  BackendError        one back end failed; the pipeline falls back on it
  StoreError          the database can't be read or written
  SetupError          the local engine or model could not be installed
"""

from enum import StrEnum


class GreenRouteError(Exception):
    status = 500
    code = "internal_error"


class SettingsError(GreenRouteError):
    code = "bad_setting"


class BadInput(GreenRouteError, ValueError):
    status = 400
    code = "invalid_request"


class NotFound(BadInput):
    status = 404
    code = "not_found"


class UnknownModel(NotFound):
    code = "model_not_found"


class NoAnswer(GreenRouteError):
    status = 503
    code = "no_answer"


class KeptPrivate(NoAnswer):
    status = 403
    code = "kept_private"


class Fault(StrEnum):
    """How a back end failed, which decides whether the next request should try it."""

    DOWN = "down"  # unreachable
    STALLED = "stalled"  # silent past its deadline
    BROKEN = "broken"  # cut off, malformed, or an error of its own
    QUOTA = "quota"  # rate limit or daily quota
    SETUP = "setup"  # bad key or missing model
    REJECTED = "rejected"  # this request alone can't be served there


class BackendError(GreenRouteError):
    status = 502
    code = "backend_error"

    def __init__(self, fault: Fault, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after


class StoreError(GreenRouteError):
    status = 503
    code = "store_unavailable"


class SetupError(GreenRouteError):
    code = "setup_failed"
