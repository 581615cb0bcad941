"""The one reader of users' CSV and JSON Lines files, gzipped or not."""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from greenroute.errors import BadInput

_JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
_SEPARATORS = ",;\t|"
# How far down a spreadsheet's header may be, below titles and notes.
_HEADER_ROWS = 20
_MAX_CELL = 2**31 - 1
_NOT_A_NAME = re.compile(r"[\W_]+")


class Record(Struct, frozen=True):
    """One row. Names are in snake case, and empty cells are left out."""

    line: int
    values: dict[str, Any]


def snake_case(name: str) -> str:
    return _NOT_A_NAME.sub("_", name.lower()).strip("_")


def read_records(path: Path, columns: Collection[str]) -> list[Record]:
    """Read a file. A table's header is the first row that names one of `columns`."""
    text = _read_text(path)
    start = text.lstrip()
    named_json = not _JSON_SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes)
    if named_json and start.startswith("["):
        records = _json_array(path, text)
    elif named_json or start.startswith("{"):
        records = _json_lines(path, text)
    else:
        records = _table(path, text, columns) if start else iter(())
    found = [record for record in records if record.values]
    if not found:
        raise BadInput(f"{path} has no rows.")
    return found


def _read_text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8 CSV or JSON Lines.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"Can't read {path}: {getattr(error, 'strerror', None) or error}") from None


def _record(line: int, values: dict[str, Any]) -> Record:
    return Record(line, {snake_case(k): v for k, v in values.items() if v is not None})


def _json_lines(path: Path, text: str) -> Iterator[Record]:
    # Not splitlines(), which also breaks at separators that JSON strings may hold.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield _record(number, msgspec.json.decode(line, type=dict[str, Any]))
            except (msgspec.DecodeError, RecursionError) as error:
                raise BadInput(
                    f"{path}, line {number}: expected one JSON object on each line ({error})."
                ) from None


def _json_array(path: Path, text: str) -> Iterator[Record]:
    try:
        items = msgspec.json.decode(text, type=list[dict[str, Any]])
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{path}: expected a JSON array of objects ({error}).") from None
    return itertools.starmap(_record, enumerate(items, 1))


def _table(path: Path, text: str, columns: Collection[str]) -> Iterator[Record]:
    csv.field_size_limit(_MAX_CELL)
    separator, header_index, names = _find_header(path, text, columns)
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=len(names) > 1, strict=True
    )
    line = 1
    try:
        for index, row in enumerate(reader):
            # Where there is only one column, a comma is part of the text.
            cells = [separator.join(row)] if len(names) == 1 else row
            if any(cell.strip() for cell in cells[len(names) :]) and index > header_index:
                raise csv.Error(f"it has more cells than the header; quote text with {separator!r}")
            if index > header_index and [snake_case(cell) for cell in cells] != names:
                pairs = zip(names, cells, strict=False)
                yield Record(line, {k: v.strip() for k, v in pairs if k and v.strip()})
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{path}, line {line}: {error}.") from None


def _find_header(path: Path, text: str, columns: Collection[str]) -> tuple[str, int, list[str]]:
    """The separator, the header's place among the rows, and its names."""
    candidates = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for index, row in enumerate(itertools.islice(reader, _HEADER_ROWS)):
            names = [snake_case(cell) for cell in row]
            if any(name in columns for name in names):
                candidates.append((separator, index, names))
                break
    if not candidates:
        raise BadInput(f"{path} needs a header row with a column named {' or '.join(columns)}.")
    separator, index, names = max(candidates, key=lambda found: (len(found[2]), -found[1]))
    for name in names:
        if name and names.count(name) > 1:
            raise BadInput(f"{path} has two columns named {name}. Rename one.")
    return separator, index, names
