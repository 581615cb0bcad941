"""The log, the ledger, verdicts and conversations, in SQLite or PostgreSQL; see docs/data.md."""

from greenroute.store.store import Store

__all__ = ["Store"]
