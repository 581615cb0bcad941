"""Alembic's entry point, for GreenRoute's own start and for the `alembic` command."""

import os
from typing import Any, Literal

from alembic import context
from sqlalchemy import Connection
from sqlmodel import SQLModel

from greenroute.settings import load_settings
from greenroute.store.columns import Name
from greenroute.store.database import Database


def _render(kind: str, item: Any, _: object) -> str | Literal[False]:
    # A migration must not depend on code that may change after it.
    return "sa.Text()" if kind == "type" and isinstance(item, Name) else False


def _run(connection: Connection) -> None:
    context.configure(connection, target_metadata=SQLModel.metadata, render_item=_render)
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    _run(given)
else:
    os.umask(0o077)  # in case this creates the file
    with Database(load_settings()).write() as opened:
        _run(opened)
