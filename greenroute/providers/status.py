"""What the local engine is doing, as users are told it."""

from typing import Literal

from msgspec import Struct

State = Literal["ready", "starting", "downloading", "needs_consent", "missing", "down"]


class EngineStatus(Struct, frozen=True):
    state: State
    # One or two sentences, with the fix where there is one.
    detail: str
    # Both 0 unless a download of known size is under way.
    done_bytes: int = 0
    total_bytes: int = 0


def size_text(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
