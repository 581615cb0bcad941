"""`greenroute export`"""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

import click

from greenroute.cli.output import json_option


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="The file to write, instead of standard output.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    help="Default: csv for a file named *.csv, else jsonl.",
)
@click.option("--since", type=click.DateTime(), help="Only requests from this UTC time on.")
@json_option
def export(output: Path, form: str | None, since: datetime | None, as_json: bool) -> None:
    """Write the log as JSON Lines, or as CSV for a spreadsheet."""
    from greenroute.settings import load_settings
    from greenroute.store import Store
    from greenroute.store.export import read_export, write_csv, write_json_lines

    if as_json and form == "csv":
        raise click.UsageError("Give --json or --format csv, not both.")
    as_csv = form == "csv" or (not form and not as_json and output.suffix.lower() == ".csv")
    write = write_csv if as_csv else write_json_lines
    with Store(load_settings()) as store:
        store.expire()
        requests = read_export(store.database, since and since.replace(tzinfo=UTC))
        if store.database.file and output.exists() and output.samefile(store.database.file):
            raise click.UsageError(f"{output} is the database itself. Choose another file.")
        to_file = str(output) != "-"
        try:
            with _file(output, as_csv) if to_file else _standard_output() as file:
                count = write(requests, file)
        except BrokenPipeError:  # as with `| head`, on which click ends quietly
            raise
        except OSError as error:
            where = output if to_file else "the output"
            raise click.ClickException(f"Can't write {where}: {error.strerror}.") from error
    if to_file:
        click.echo(f"Wrote {count:,} request{'s' * (count != 1)} to {output}.", err=True)


def _file(path: Path, for_excel: bool) -> TextIO:
    # Excel reads UTF-8 only after a byte order mark.
    encoding = "utf-8-sig" if for_excel else "utf-8"
    return open(path, "w", encoding=encoding, newline="", opener=_private)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def _standard_output() -> Iterator[TextIO]:
    """UTF-8 with line ends as written, whatever the platform's habits."""
    file = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    try:
        yield file
    finally:
        file.detach()
