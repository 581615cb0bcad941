"""The data files that come with the rules. Each is read once, at import."""

import tomllib
from pathlib import Path
from typing import Any

DATA = Path(__file__).with_name("data")


def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / name).read_text(encoding="utf-8"))
