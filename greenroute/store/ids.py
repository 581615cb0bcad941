"""Ids for requests. They sort by time, so the log's index grows at one end however large it is."""

import re
import secrets
import time

_TIMED = re.compile(r"chatcmpl-([0-9a-f]{12})[0-9a-f]{20}")


def new_request_id(timestamp: float | None = None) -> str:
    milliseconds = int((time.time() if timestamp is None else timestamp) * 1000)
    return f"chatcmpl-{milliseconds:012x}{secrets.token_hex(10)}"


def age_seconds(request_id: str) -> float | None:
    """How long ago the request began, or None if the id is not one of ours."""
    match = _TIMED.fullmatch(request_id)
    return time.time() - int(match[1], 16) / 1000 if match else None
