"""GreenRoute: a small local model when it will do, the cloud when it won't."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from greenroute.router import Router

__all__ = ["Router"]


def __getattr__(name: str) -> "type[Router]":
    # Imported on first use, so that commands that route nothing don't load the rules.
    if name == "Router":
        from greenroute.router import Router

        return Router
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
